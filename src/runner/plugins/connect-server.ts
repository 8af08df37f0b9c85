// The runner's side of one of a plugin's MCP servers.

import { createInterface } from "node:readline";
import {
  Client,
  deserializeMessage,
  SdkHttpError,
  serializeMessage,
  type Transport,
} from "@modelcontextprotocol/client";
import { type McpServer, serverWithVariables } from "../../local/profiles/mcp-servers.ts";
import { explain, hasCode } from "../../protocol/errors.ts";
import { version } from "../../protocol/version.ts";
import type { Supervised } from "../processes/supervisor.ts";
import { httpTransport, keepSession, outputOf } from "../providers/mcp-client.ts";
import { mcpTimeoutMs } from "../providers/provider.ts";
import type { Connecting, Connection } from "./connection.ts";

/** The SDK's own would start the process itself, and it would not be on record. */
function transportOver({ stdin, stdout }: Supervised["child"]): Transport {
  function receive(line: string): void {
    try {
      transport.onmessage?.(deserializeMessage(line));
    } catch {
      // Many servers print a greeting among their messages.
    }
  }

  const transport: Transport = {
    start: async () => void createInterface({ input: stdout }).on("line", receive),
    send: async (message) => void stdin.write(serializeMessage(message)),
    close: async () => transport.onclose?.(),
  };
  return transport;
}

async function openSession({ variables, start, closed }: Connecting, server: McpServer): Promise<Client> {
  closed.throwIfAborted();
  const client = new Client({ name: "muster", version });
  closed.addEventListener("abort", () => void client.close().catch(() => {}));

  await client.connect(
    "url" in server
      ? httpTransport(server)
      : transportOver(start({ ...server, variables: { ...variables, ...server.env } })),
  );
  return client;
}

export async function connectServer(connecting: Connecting, name: string): Promise<Connection> {
  const { plugin, variables, lose } = connecting;
  const server = serverWithVariables(plugin.mcpServers[name] as McpServer, variables);
  const inSession = await keepSession(() => openSession(connecting, server));
  const { tools } = await inSession((client) => client.listTools());

  return {
    tools: tools.map(({ name, description = "", inputSchema }) => ({ name, description, inputSchema })),

    async call(tool, input, _bench, signal) {
      const call = { name: tool, arguments: input as Record<string, unknown> };
      try {
        return outputOf(await inSession((client) => client.callTool(call, { signal, timeout: mcpTimeoutMs })));
      } catch (error) {
        if (error instanceof SdkHttpError || hasCode(error, "unreachable")) lose(explain(error));
        throw error;
      }
    },
  };
}
