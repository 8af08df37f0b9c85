// What `connect` and `disconnect` share: choosing clients, and carrying on past one that fails.

import { explain, MusterError } from "../../protocol/errors.ts";
import { oneOf } from "../../protocol/fields.ts";
import { parseInput } from "../../protocol/problems.ts";
import type { Context } from "../context.ts";
import { plain } from "../output.ts";
import { type Client, clients } from "./clients.ts";

export interface Outcome {
  status: "connected" | "disconnected" | "unchanged" | "failed";
  message: string;
}

type ClientName = keyof typeof clients;
const clientNames = Object.keys(clients) as [ClientName, ...ClientName[]];

/** Resolves with the exit code. */
export async function forEachClient(
  { home, out }: Context,
  typed: string[],
  act: (client: Client) => Promise<Outcome>,
): Promise<number> {
  const named = [...new Set(typed.map((name) => parseInput(oneOf(clientNames), name)))];
  const chosen = (named.length > 0 ? named : clientNames)
    .map((name) => ({ name, client: clients[name](home) }))
    .filter(({ client }) => named.length > 0 || client.isInstalled);
  if (chosen.length === 0) {
    const hint = `Install one of ${clientNames.join(", ")}. Any other MCP client can run \`muster mcp\`.`;
    throw new MusterError("not_found", "No client that Muster knows is installed.", hint);
  }

  const results = [];
  for (const { name, client } of chosen) {
    const outcome = await act(client).catch((error): Outcome => ({ status: "failed", message: explain(error) }));
    const mark = outcome.status === "failed" ? out.colors.red("✗") : out.colors.green("✓");
    out.progress(`${mark} ${client.title}: ${plain(outcome.message)}`);
    results.push({ client: name, ...outcome });
  }

  out.result({ clients: results }, () => []);
  return results.some(({ status }) => status === "failed") ? 1 : 0;
}
