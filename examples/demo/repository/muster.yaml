gate: node --test --test-reporter=dot
