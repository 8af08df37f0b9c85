// A plugin for both builds. It turns the modules that are worked out from the contracts into data, so that a call
// needs no zod, and a list of tools no schema.

import * as routes from "../src/client/routes.ts";
import * as toolContracts from "../src/protocol/tool-contracts.ts";

export const inlineContracts = {
  name: "inline-contracts",
  load: {
    filter: { id: /\/src\/(client\/routes|protocol\/tool-contracts)\.ts$/ },
    handler: (id) =>
      Object.entries(id.endsWith("/routes.ts") ? routes : toolContracts)
        .map(([name, value]) => `export const ${name} = ${JSON.stringify(value)};`)
        .join("\n"),
  },
};
