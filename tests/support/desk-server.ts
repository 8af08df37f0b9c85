import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** An MCP server with sessions, which answers a call in the way that `desk.fault` names. */
export async function startDeskServer() {
  const desk = { url: "", session: "first", fault: "", calls: 0 };
  const server = createServer(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(405).end();
    const { id, method, params } = await json(request);
    const answer = (result) =>
      response
        .writeHead(200, { "content-type": "text/event-stream", "mcp-session-id": desk.session })
        .end(`data: ${JSON.stringify({ jsonrpc: "2.0", id, result })}\n\n`);

    if (method === "initialize") {
      const serverInfo = { name: "desk", version: "1" };
      return answer({ protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo });
    }
    if (request.headers["mcp-session-id"] !== desk.session) return response.writeHead(404).end();
    if (id === undefined) return response.writeHead(202).end();
    if (method === "tools/list") return answer({ tools: [{ name: "ticket", inputSchema: { type: "object" } }] });

    if (desk.fault === "resets") return response.destroy();
    if (desk.fault === "breaks off") return response.writeHead(200, { "content-type": "text/event-stream" }).end();
    desk.calls += 1;
    answer({ content: [{ type: "text", text: `Call ${desk.calls} for ${request.headers["x-team"]}` }] });
  });

  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  desk.url = `http://127.0.0.1:${server.address().port}/mcp`;
  return desk;
}
