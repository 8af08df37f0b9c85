import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { callPluginTool } from "../../src/runner/plugins/for-agents.ts";
import { offerOfPlugins } from "../../src/runner/plugins/offer.ts";
import { startDeskServer } from "../support/desk-server.ts";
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

async function startDesk() {
  const desk = await startDeskServer();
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
