import { defineConfig } from "vite";
import { inlineContracts } from "./scripts/inline-contracts.js";

/** Most of src/protocol loads zod. The dashboard may take only types from those files. */
const browserOnly = {
  name: "browser-only",
  enforce: "pre",
  resolveId: {
    filter: { id: /^(zod|node:)/ },
    handler(id, importer) {
      this.error(`${importer} imports ${id}, which must stay out of the dashboard. Use \`import type\`.`);
    },
  },
};

export default defineConfig({
  root: "dashboard",
  plugins: [inlineContracts, browserOnly],
  css: { modules: { localsConvention: "camelCaseOnly" } },
  build: {
    emptyOutDir: true,
    // The content security policy allows no data: URL.
    assetsInlineLimit: 0,
    // These have light-dark(), which would otherwise be rewritten.
    cssTarget: ["chrome123", "firefox120", "safari17.5"],
    // One sheet keeps the order of rules the same, whichever page is opened first.
    cssCodeSplit: false,
    // tests/dashboard holds the first page to its budget.
    chunkSizeWarningLimit: 1000,
    reportCompressedSize: false,
    license: { fileName: "licenses.md" },
    rolldownOptions: { checks: { pluginTimings: false, moduleLevelDirective: false } },
  },
});
