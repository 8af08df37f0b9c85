import { defineConfig, type Rolldown } from "tsdown";
import { inlineContracts } from "./scripts/inline-contracts.js";
import { lazyContracts } from "./scripts/lazy-contracts.js";

/** These load files of their own at run time, or are seldom needed. */
const unbundled = /^(better-sqlite3|pg|jsonc-parser|@slack)(\/|$)/;

/** The MCP SDK re-exports the default of node:process, which rolldown 1.0.0-rc.17 leaves undefined in CommonJS. */
const globalProcess: Rolldown.Plugin = {
  name: "global-process",
  resolveId: {
    order: "pre",
    filter: { id: /^node:process$/ },
    handler: (_id, _importer, { kind }) => (kind === "import-statement" ? "\0process" : null),
  },
  load: { filter: { id: /^\0process$/ }, handler: () => "export default globalThis.process;" },
};

/** What package.json lists as a devDependency is bundled, so that an install fetches only the rest. */
const plain = { fixedExtension: false, dts: false, shims: true, deps: { onlyBundle: false } } as const;

export default defineConfig([
  { entry: { muster: "src/cli/launch.ts" }, ...plain },
  { entry: { "print-plan": "src/local/workflows/print-plan.ts" }, ...plain },
  { entry: { "plugin-host": "src/runner/plugins/module-host.ts" }, ...plain },
  { entry: { "sandbox-keeper": "src/local/sandbox/keeper.ts" }, ...plain },
  // One bundle with a chunk for each command: reading hundreds of small files is most of a CLI's start time.
  // It is CommonJS, with no `import()` left in it, because only that can be loaded from V8's code cache.
  {
    entry: { "chunks/main": "src/cli/main.ts" },
    format: "cjs",
    plugins: [inlineContracts, lazyContracts, globalProcess],
    dts: false,
    deps: {
      alwaysBundle: (id) => !id.startsWith("node:") && !unbundled.test(id),
      onlyBundle: false,
    },
    outputOptions: {
      chunkFileNames: "chunks/[name]-[hash].cjs",
      dynamicImportInCjs: false,
      strict: true,
      comments: { legal: true, annotation: false, jsdoc: false },
    },
  },
  // One file, so that a sandbox need show nothing else, and the runner never loads the model library.
  {
    entry: { "builtin-agent": "src/runner/providers/builtin/loop/main.ts" },
    fixedExtension: true,
    dts: false,
    deps: { alwaysBundle: (id) => !id.startsWith("node:"), onlyBundle: false },
    outputOptions: { codeSplitting: false, comments: { legal: true, annotation: false, jsdoc: false } },
  },
  { entry: { client: "src/client/index.ts" }, ...plain, dts: true },
]);
