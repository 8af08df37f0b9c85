import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { callPluginTool } from "../../src/runner/plugins/for-agents.ts";
import { offerOfPlugins } from "../../src/runner/plugins/offer.ts";
import { isAlive } from "../support/machine.ts";
import { serverWith } from "../support/plugins.ts";
import { workbenchWith } from "./support/workbench.ts";

function workbenchWithServer(server, files = {}) {
  const workbench = workbenchWith({ file: "" });
  const { machine, bench } = workbench;
  const manifest = { name: "desk", mcpServers: { desk: server } };
  for (const [name, contents] of Object.entries({ "muster-plugin.yaml": manifest, ...files }))
    machine.write(join(machine.home, "plugins/desk", name), contents);

  const realNow = Date.now;
  let skippedMs = 0;
  const clock = vi.spyOn(Date, "now").mockImplementation(() => realNow() + skippedMs);
  onTestFinished(() => clock.mockRestore());

  async function listTools() {
    const variables = { ...machine.env, TEAM: "ops" };
    bench.tools = (await offerOfPlugins(bench.job, { checkout: undefined, variables })).tools;
    return bench.tools.map(({ listing }) => listing.name);
  }

  function skipMinutes(minutes) {
    skippedMs += minutes * 60_000;
  }
  return { ...workbench, listTools, skipMinutes };
}

/** An MCP server with sessions, which answers a call in the way that `desk.fault` names. */
async function startDesk() {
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

  const workbench = workbenchWithServer({ url: desk.url, headers: { "x-team": "$" + "{TEAM}" } });
  expect(await workbench.listTools()).toEqual(["desk__ticket"]);
  return { ...workbench, desk };
}

test("a plugin's server at a URL is given a new session once it has forgotten the last", async () => {
  const { desk, call } = await startDesk();
  expect(await call("desk__ticket")).toBe("Call 1 for ops");

  desk.session = "second";
  const answers = await Promise.all([call("desk__ticket"), call("desk__ticket")]);
  expect(answers.sort()).toEqual(["Call 2 for ops", "Call 3 for ops"]);
});

test("a call that is approved after its agent has hung up is not made", async () => {
  const { desk, bench } = await startDesk();
  const name = "desk__ticket";
  const line = new AbortController();
  const host = { plugins: async () => ({ tools: bench.tools, absences: [] }), workbench: () => bench };

  const inTime = async () => ({ allowed: true });
  const late = () => inTime().finally(() => line.abort());
  expect(await callPluginTool({ ...host, permit: inTime }, name, {}, line.signal)).toMatchObject({ isError: false });
  expect(await callPluginTool({ ...host, permit: late }, name, {}, line.signal)).toMatchObject({ isError: true });
  expect(desk.calls).toBe(1);
});

test("a call fails at once when the server's answer breaks off", async () => {
  const { desk, call, refusal } = await startDesk();

  desk.fault = "breaks off";
  expect(await refusal("desk__ticket")).toContain("closed the connection before it answered");
  desk.fault = "";
  expect(await call("desk__ticket")).toBe("Call 1 for ops");
});

test("a server at a URL that cannot be reached is set aside, with a notice, and tried again", async () => {
  const { desk, call, refusal, notices, listTools, skipMinutes } = await startDesk();

  desk.fault = "resets";
  expect(await refusal("desk__ticket")).toMatch(/Its tools are away for 1m.*Cannot reach 127\.0\.0\.1/s);
  expect(notices).toEqual([expect.stringContaining("The MCP server desk of the plugin desk stopped answering.")]);
  expect(await listTools()).toEqual([]);

  desk.fault = "";
  skipMinutes(1);
  expect(await listTools()).toEqual(["desk__ticket"]);
  expect(await call("desk__ticket")).toBe("Call 1 for ops");
});

test("a plugin's process is stopped when it is idle, and the next call starts another", async () => {
  const { machine, call, notices, listTools, skipMinutes } = workbenchWithServer(
    { command: "/bin/sh", args: ["-c", 'echo $$ > pid; exec "$0" server.mjs', process.execPath] },
    { "server.mjs": serverWith("ticket") },
  );
  const pid = () => Number(machine.read(join(machine.home, "plugins/desk/pid")));
  await listTools();
  const first = pid();

  skipMinutes(4);
  expect(await call("desk__ticket")).toBe("ticket for ops");
  expect(pid()).toBe(first);

  skipMinutes(6);
  await expect.poll(() => isAlive(first)).toBe(false);
  expect(await call("desk__ticket")).toBe("ticket for ops");
  const second = pid();
  expect(isAlive(second)).toBe(true);

  skipMinutes(6);
  await expect.poll(() => isAlive(second)).toBe(false);
  expect(notices).toEqual([]);
});
