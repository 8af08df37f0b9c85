import { MusterError } from "../../protocol/errors.ts";
import { forEachClient } from "../connect/each-client.ts";
import type { Context } from "../context.ts";

export default function disconnect(context: Context, names: string[]): Promise<number> {
  return forEachClient(context, names, async (client) => {
    if (!client.read()) return { status: "unchanged", message: "was not connected." };

    client.remove();
    if (client.read()) {
      throw new MusterError("wrong_state", 'It still has an MCP server "muster".', "Remove that one by hand.");
    }
    return { status: "disconnected", message: "disconnected. Sessions that are open keep the tools until they end." };
  });
}
