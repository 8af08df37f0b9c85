// The tools of Muster's MCP server, and of those that a profile names.

import { Client, type Transport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import type { McpServer } from "../../../../local/profiles/mcp-servers.ts";
import { acceptedName } from "../../../../local/tool-names.ts";
import { explain } from "../../../../protocol/errors.ts";
import { clip } from "../../../../protocol/text.ts";
import { version } from "../../../../protocol/version.ts";
import { httpTransport, keepSession, outputOf } from "../../mcp-client.ts";
import { mcpServerName, mcpTimeoutMs } from "../../provider.ts";
import type { RunnerMethods, ToolCall, ToolOutput, ToolSpec } from "../wire.ts";

export interface McpTool extends ToolSpec {
  call(input: ToolCall["input"], signal: AbortSignal): Promise<ToolOutput>;
}

const connectMs = 30_000;
const foreignCallMs = 10 * 60_000;
const longestOutput = 60_000;

function transportTo(server: McpServer): Transport {
  if ("command" in server) {
    const env = { ...(process.env as Record<string, string>), ...server.env };
    return new StdioClientTransport({ ...server, env, stderr: "ignore" });
  }
  return httpTransport(server);
}

async function toolsOf(serverName: string, server: McpServer, runner: RunnerMethods): Promise<McpTool[]> {
  const isMusters = serverName === mcpServerName;
  const opening = { timeout: isMusters ? mcpTimeoutMs : connectMs };
  const inSession = await keepSession(async () => {
    const client = new Client({ name: "muster-builtin", version });
    await client.connect(transportTo(server), opening);
    return client;
  });
  const { tools } = await inSession((client) => client.listTools(undefined, opening));

  return tools.map(({ name, description = "", inputSchema }) => {
    const fullName = `mcp__${serverName}__${name}`;

    async function call(input: ToolCall["input"], signal: AbortSignal): Promise<ToolOutput> {
      if (!isMusters) {
        const permission = await runner.permit({
          kind: "tool",
          name: fullName,
          detail: JSON.stringify(input, null, 2),
        });
        if (!permission.allowed) return { text: permission.reason, failed: true };
      }

      const timeout = isMusters ? mcpTimeoutMs : foreignCallMs;
      const result = await inSession((client) => client.callTool({ name, arguments: input }, { signal, timeout }));
      const output = outputOf(result);
      return { ...output, text: clip(output.text, longestOutput) };
    }
    return { name: isMusters ? name : acceptedName(fullName), description, inputSchema, call };
  });
}

/** The agent does without any server but Muster's. */
export async function connectMcpTools(
  servers: Record<string, McpServer>,
  runner: RunnerMethods,
  notify: (text: string) => void,
): Promise<McpTool[]> {
  const lists = Object.entries(servers).map(([name, server]) =>
    toolsOf(name, server, runner).catch((error) => {
      if (name === mcpServerName) throw error;
      notify(`The MCP server "${name}" did not start, so the agent lacks its tools. ${explain(error)}`);
      return [];
    }),
  );
  return (await Promise.all(lists)).flat();
}
