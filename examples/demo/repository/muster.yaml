gate: node --test
