# The plan of `muster demo --provider NAME`.
name: demo
concurrency: 6

tasks:
  - id: slugify
    prompt: Add src/slugify.js, exporting slugify(text), which makes lower-case words joined by dashes. Add a test.

  # A dependency: this starts from a target that already has slugify.
  - id: permalink
    needs: slugify
    prompt: Add src/permalink.js, exporting permalink(title), which gives "/posts/" and the title's slug. Add a test.

  - id: truncate
    prompt: Add src/truncate.js, exporting truncate(text, length), which ends a text that it cuts with "…". Add a test.

  # A conflict: these two change one line. The one that comes second goes back to its agent.
  - id: french
    prompt: Add "fr" to the end of the list in src/languages.js, keeping the list on one line.

  - id: german
    prompt: Add "de" to the end of the list in src/languages.js, keeping the list on one line.

  # A failing gate: the first try leaves a test behind, and goes back to its agent.
  - id: shout
    prompt: >-
      Make greet() in src/greet.js say "HELLO" in place of "Hello". To show the gate at work, hand in that change
      alone first, without running or changing the test. Update the test only when the gate sends your work back.
