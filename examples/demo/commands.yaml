# The plan of `muster demo`. Each task is a shell command, and sleeps so that there is something to watch.
name: demo
concurrency: 6

tasks:
  - id: slugify
    label: Add slugify
    run: |
      sleep 1
      echo 'export const slugify = (text) => text.toLowerCase().replace(/\W+/g, "-");' > src/slugify.js
      git add . && git commit -qm "Add slugify"

  # A dependency: this starts from a target that already has slugify.
  - id: permalink
    label: Add permalink
    needs: slugify
    run: |
      test -f src/slugify.js || exit 1
      echo 'import { slugify } from "./slugify.js";' > src/permalink.js
      echo 'export const permalink = (title) => `/posts/${slugify(title)}`;' >> src/permalink.js
      git add . && git commit -qm "Add permalink"

  - id: truncate
    label: Add truncate
    run: |
      sleep 2
      echo 'export const truncate = (text, length) => text.slice(0, length);' > src/truncate.js
      git add . && git commit -qm "Add truncate"

  # A conflict: these two change one line. The one that comes second runs again on the new target.
  - id: french
    label: Support French
    run: |
      sleep 3
      sed 's/]/, "fr"]/' src/languages.js > next && mv next src/languages.js
      git commit -qam "Support French"

  - id: german
    label: Support German
    run: |
      sleep 2
      sed 's/]/, "de"]/' src/languages.js > next && mv next src/languages.js
      git commit -qam "Support German"

  # A failing gate: this changes the greeting and not its test, so it must not land.
  - id: shout
    label: Shout the greeting
    run: |
      sleep 1
      sed 's/Hello/HELLO/' src/greet.js > next && mv next src/greet.js
      git commit -qam "Shout the greeting"
