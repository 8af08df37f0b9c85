import { defineConfig } from "tsdown";

export default defineConfig([
  // One bundle with a chunk for each command: reading hundreds of small files is most of a CLI's start time.
  {
    entry: { muster: "src/cli/main.ts" },
    fixedExtension: false,
    dts: false,
    deps: {
      alwaysBundle: ["commander", "fastest-levenshtein", "ms", "picocolors", "strip-ansi", /^zod/],
      onlyBundle: false,
    },
    outputOptions: { chunkFileNames: "chunks/[name]-[hash].js" },
  },
  { entry: { client: "src/client/index.ts" }, fixedExtension: false, dts: true },
]);
