// The MCP door. It keeps no session, so a client's next call works after any restart.

import {
  type CallToolResult,
  createMcpHandler,
  ProtocolError,
  ProtocolErrorCode,
  Server,
  type Tool,
} from "@modelcontextprotocol/server";
import type { Logger } from "pino";
import { hasScope, idempotencyHeader } from "../../protocol/access.ts";
import { explain } from "../../protocol/errors.ts";
import { type Operation, operationNames, operations } from "../../protocol/operations/index.ts";
import { version } from "../../protocol/version.ts";
import { jsonSchemaOf } from "../http/openapi.ts";
import { invoke, toMusterError, type Visit } from "../invoke.ts";

const instructions =
  "Muster runs coding agents side by side and lands their work. An agent on a task hands it in with " +
  "relay_workspace_ready; nothing lands until that call succeeds.";

const tools = operationNames.flatMap((operation) => {
  const { tool, summary, input, method, scope }: Operation = operations[operation];
  if (tool === undefined) return [];

  const listing: Tool = {
    name: tool,
    description: summary,
    inputSchema: jsonSchemaOf(input, "input") as Tool["inputSchema"],
    annotations: { readOnlyHint: method === "GET" },
  };
  return [{ operation, scope, listing }];
});

function textResult(text: string, isError: boolean): CallToolResult {
  return { content: [{ type: "text", text }], isError };
}

function serverFor(visit: Visit, idempotencyKey: string | null, log: Logger): Server {
  const server = new Server({ name: "muster", version }, { capabilities: { tools: {} }, instructions });
  const offered = tools.filter(({ scope }) => hasScope(visit.caller.role, scope));

  server.setRequestHandler("tools/list", () => ({ tools: offered.map(({ listing }) => listing) }));

  server.setRequestHandler("tools/call", async ({ params }, context) => {
    const tool = offered.find(({ listing }) => listing.name === params.name);
    if (!tool) throw new ProtocolError(ProtocolErrorCode.InvalidParams, `This token has no tool "${params.name}".`);

    // One HTTP request can carry a batch of calls.
    const key = idempotencyKey === null ? undefined : `${idempotencyKey}:${context.mcpReq.id}`;
    try {
      return textResult(JSON.stringify(await invoke(visit, tool.operation, params.arguments ?? {}, key)), false);
    } catch (error) {
      return textResult(explain(toMusterError(error, log)), true);
    }
  });

  return server;
}

export function createMcpDoor(log: Logger): (visit: Visit, request: Request, body: unknown) => Promise<Response> {
  const handler = createMcpHandler(({ authInfo }) => {
    const { visit, key } = (authInfo?.extra ?? {}) as { visit: Visit; key: string | null };
    return serverFor(visit, key, log);
  });

  return (visit, request, parsedBody) => {
    const extra = { visit, key: request.headers.get(idempotencyHeader) };
    const authInfo = { token: visit.token, clientId: visit.caller.id, scopes: [], extra };
    return handler.fetch(request, { parsedBody, authInfo });
  };
}
