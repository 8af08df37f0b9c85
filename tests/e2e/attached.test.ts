import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { describe, expect, onTestFinished, test } from "vitest";
import { api, attach, onRoster } from "../support/attached.ts";
import { inFullRun, isFullRun } from "../support/full-run.ts";
import { bareMachine, isAlive, program } from "../support/machine.ts";
import { shareServices } from "../support/shared-services.ts";

const shared = shareServices();

const name = "claude-the-repos-cafe";

async function stateOf(machine, { id }) {
  return (await api(machine, "GET", `/api/messages/${id}`)).deliveries[0].state;
}

async function killRelay(machine) {
  const { pid } = machine.service("relay");
  process.kill(pid, "SIGKILL");
  await expect.poll(() => isAlive(pid)).toBe(false);
}

/** A server that is not a relay, and keeps the tokens that it is sent. */
async function startStranger() {
  const tokens = [];
  const server = createServer((request, response) => {
    tokens.push(request.headers.authorization);
    response.writeHead(404).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, tokens };
}

describe("starting", () => {
  test.each([
    ["2025", false],
    ["2026", true],
  ])(
    "starts the relay, and attaches a client of the %s protocol as a lead named for it and its folder",
    async (era, modern) => {
      const machine = bareMachine();

      const agent = await attach(machine, { modern });
      const { tools } = await agent.mcp.listTools();

      expect(agent.mcp.getNegotiatedProtocolVersion()).toContain(era);
      expect(tools.map((tool) => tool.name)).toEqual(expect.arrayContaining(["relay_broadcast", "relay_name"]));
      expect(JSON.stringify({ tools }).length).toBeLessThan(12_000);
      await expect
        .poll(() => onRoster(machine, name))
        .toMatchObject({ provider: "claude", online: true, wakeable: false });
      expect((await agent.attempt("relay_inbox")).text).toContain(`Your name is "${name}"`);
      expect((await agent.attempt("relay_inbox")).text).not.toContain("Your name");
    },
  );

  test("lists its tools while the relay is frozen, and holds a call until it has attached", async () => {
    const machine = bareMachine();
    await machine.json("up", "--port=0");
    const { pid } = machine.service("relay");
    process.kill(pid, "SIGSTOP");

    const agent = await attach(machine);
    const sent = agent.call("relay_send_message", { to: "user", body: "Hello" });
    const listed = await agent.mcp.listTools().finally(() => process.kill(pid, "SIGCONT"));

    expect(listed.tools).not.toEqual([]);
    await sent;
    expect((await machine.json("inbox")).messages).toMatchObject([{ from: name, body: "Hello" }]);
  });

  test("gives clients that start together in one folder a name each", async () => {
    const machine = bareMachine();

    const agents = await Promise.all([1, 2, 3].map(() => attach(machine)));

    const names = await Promise.all(agents.map((agent) => agent.name()));
    expect(names.sort()).toEqual([name, `${name}-2`, `${name}-3`]);
  });

  test("is reached by the name, tags and team that it was given", async () => {
    const machine = shared.bareMachine();
    const agent = await attach(machine, {
      args: ["--name", "Reviewer", "--tag", "api", "--tag", "db", "--team", "red"],
    });
    await agent.name();

    for (const to of ["reviewer", "tag:api", "tag:db", "team:red"]) await machine.json("send", to, `To ${to}`);

    expect(await agent.inbox()).toEqual(["To reviewer", "To tag:api", "To tag:db", "To team:red"]);
  });

  test("refuses bad flags with nothing on stdout", async () => {
    const machine = bareMachine();

    expect(await machine.muster("mcp", "--name", "a b")).toMatchObject({ code: 2, stdout: "" });
    expect((await machine.muster("mcp", "--tools", "agent-rely")).stderr).toContain('Did you mean "agent-relay"?');
  });

  test("tells the agent why the relay did not start, and works once that is fixed", async () => {
    const machine = bareMachine();
    const config = machine.write(`${machine.home}/config.yaml`, "slots: many\n");
    const agent = await attach(machine);

    expect((await agent.attempt("relay_inbox")).text).toMatch(/config\.yaml.*muster up/s);

    rmSync(config);
    await machine.json("up");
    expect(await agent.name()).toBe(name);
  });
});

describe("its name", () => {
  test.each(["the end of input", ...inFullRun("SIGTERM", "SIGINT", "SIGHUP")])(
    "is given up at %s, with its inbox kept",
    async (end) => {
      const machine = bareMachine();
      const first = await attach(machine);
      await first.name();

      await (end.startsWith("SIG") ? first.kill(end) : first.mcp.close());

      expect(await onRoster(machine, name)).toMatchObject({ online: false });
      expect(readdirSync(`${machine.home}/attached`)).toEqual([]);
      await machine.json("send", name, "While you were out");
      expect(await (await attach(machine)).inbox()).toEqual(["While you were out"]);
    },
  );

  test("passes at once to the next process after kill -9, and a living one keeps its own", async () => {
    const machine = bareMachine();
    const killed = await attach(machine);
    await killed.name();
    const living = await attach(machine);
    await living.name();
    await machine.json("send", name, "Unread");
    const [record] = readdirSync(`${machine.home}/attached`);
    expect(statSync(`${machine.home}/attached/${record}`).mode & 0o777).toBe(0o600);

    await killed.kill("SIGKILL");
    const next = await attach(machine);

    expect(await next.name()).toBe(name);
    expect(await next.inbox()).toEqual(["Unread"]);
    expect(await onRoster(machine, `${name}-2`)).toMatchObject({ online: true });
  });

  test("can be changed, but not to one in use", async () => {
    const machine = shared.bareMachine();
    const agent = await attach(machine);
    await (await attach(machine, { args: ["--name=taken"] })).name();

    expect((await agent.attempt("relay_name", { name: "taken" })).text).toContain('"taken-2" is free');
    expect(await agent.name()).toBe(name);

    await agent.call("relay_name", { name: "Reviewer" });
    await agent.call("relay_name", { about: "Reads diffs" });
    expect(await onRoster(machine, "reviewer")).toMatchObject({ online: true, about: "Reads diffs" });
    expect(await onRoster(machine, name)).toMatchObject({ online: false });
  });

  test("is replaced, and the agent told, when another took it over while this one was frozen", async () => {
    const machine = bareMachine();
    const sleeper = await attach(machine);
    await sleeper.name();
    const [record] = readdirSync(`${machine.home}/attached`);
    const { token } = JSON.parse(machine.read(`${machine.home}/attached/${record}`));

    // This is what a minute without heartbeats and a takeover do to its token.
    process.kill(sleeper.pid, "SIGSTOP");
    await api(machine, "POST", "/api/agents/me/leave", {}, token);
    const successor = await (await attach(machine)).name().finally(() => process.kill(sleeper.pid, "SIGCONT"));

    expect(successor).toBe(name);
    const { text } = await sleeper.attempt("relay_send_message", { to: "user", body: "Back" });
    expect(text).toContain(`Your name is "${name}-2"`);
    expect((await machine.json("inbox")).messages).toMatchObject([{ from: `${name}-2` }]);
  });
});

describe("its inbox", () => {
  test("acknowledges mail once the client has it", async () => {
    const machine = shared.bareMachine();
    const agent = await attach(machine);
    await agent.name();

    const waiting = agent.inbox({ wait: true });
    const sent = await machine.json("send", name, "Once");

    expect(await waiting).toEqual(["Once"]);
    expect(await agent.inbox()).toEqual([]);
    expect(await stateOf(machine, sent)).toBe("acknowledged");
  });

  test("keeps mail whose call was cancelled", async () => {
    const machine = bareMachine();
    const agent = await attach(machine);
    await agent.name();
    await machine.json("send", name, "Keep this");
    const { pid } = machine.service("relay");
    const cancel = new AbortController();

    process.kill(pid, "SIGSTOP");
    const cancelled = agent.call("relay_inbox", {}, { signal: cancel.signal }).catch(() => "cancelled");
    await agent.mcp.ping();
    cancel.abort();
    await agent.mcp.ping().finally(() => process.kill(pid, "SIGCONT"));

    expect(await cancelled).toBe("cancelled");
    expect(await agent.inbox()).toEqual(["Keep this"]);
  });

  test("keeps mail that could not be written to the client, and leaves", async () => {
    const machine = bareMachine();
    await machine.json("up");
    const server = spawn(process.execPath, [program, "mcp", "--name=deaf"], { env: machine.env, cwd: machine.root });
    onTestFinished(() => server.kill("SIGKILL"));
    const send = (message) => server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
    const clientInfo = { name: "raw", version: "1" };
    send({ id: 1, method: "initialize", params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo } });
    await once(server.stdout, "data");
    send({ method: "notifications/initialized" });
    await expect.poll(() => onRoster(machine, "deaf")).toBeDefined();
    await machine.json("send", "deaf", "Never seen");

    server.stdout.destroy();
    send({ id: 2, method: "tools/call", params: { name: "relay_inbox", arguments: {} } });
    await once(server, "exit");

    expect(await onRoster(machine, "deaf")).toMatchObject({ online: false });
    const successor = await attach(machine, { args: ["--name=deaf"] });
    expect((await successor.attempt("relay_name")).text).toContain("Unread mail: 1");
    expect(await successor.inbox()).toEqual(["Never seen"]);
  });
});

describe("when the relay goes away", () => {
  test("a client that never initialises again has its calls work, once each, across a restart on another port", async () => {
    const machine = bareMachine();
    const agent = await attach(machine);
    await agent.name();
    const waiting = agent.inbox({ wait: true });

    await killRelay(machine);
    const sent = agent.call("relay_send_message", { to: "user", body: "During the outage" });
    await machine.json("up", "--port=0");
    await sent;
    await machine.json("send", name, "After it");

    expect(await waiting).toEqual(["After it"]);
    expect((await machine.json("inbox")).messages).toMatchObject([{ from: name, body: "During the outage" }]);
  });

  test.runIf(isFullRun)("it is not started again, and the agent is told of muster up", async () => {
    const machine = bareMachine();
    const agent = await attach(machine);
    await agent.name();
    await machine.json("down");

    expect(await agent.attempt("relay_inbox")).toMatchObject({
      isError: true,
      text: expect.stringContaining("`muster up`"),
    });
    expect(isAlive(machine.service("relay").pid)).toBe(false);

    await machine.json("up");
    expect(await agent.name()).toBe(name);
  });

  test("it attaches to a new database under the same name", async () => {
    const machine = bareMachine();
    const agent = await attach(machine);
    await agent.name();

    await machine.json("down");
    for (const file of readdirSync(machine.home).filter((entry) => entry.startsWith("muster.db"))) {
      rmSync(`${machine.home}/${file}`);
    }
    await machine.json("up");

    await expect.poll(() => agent.inbox()).toEqual([]);
    expect(await onRoster(machine, name)).toMatchObject({ online: true });
  });

  test("a dead process's token goes to no other relay", async () => {
    const machine = shared.bareMachine();
    const killed = await attach(machine);
    await killed.name();
    await killed.kill("SIGKILL");
    const stranger = await startStranger();

    await attach(machine, { env: { MUSTER_URL: stranger.url, MUSTER_TOKEN: "for-the-stranger" } });

    await expect.poll(() => stranger.tokens.length).toBeGreaterThan(1);
    expect(new Set(stranger.tokens)).toEqual(new Set(["Bearer for-the-stranger"]));
  });
});

describe("a folder's project", () => {
  test.runIf(isFullRun)(
    "is remembered from --project, for agents and commands there and below, and nowhere else",
    async () => {
      const machine = bareMachine();
      await machine.json("up");
      await machine.json("projects", "add", "client-a");
      const below = `${machine.repository}/src`;
      mkdirSync(below);

      await (await attach(machine, { args: ["--project=client-a"] })).name();
      const inner = await attach(machine, { cwd: below });
      const outer = await attach(machine, { cwd: machine.root });

      expect(await inner.call("relay_name")).toEqual({ name: "claude-src", project: "client-a" });
      expect(await outer.call("relay_name")).toMatchObject({ project: "default" });
      await machine.json("send", "claude-src", "Same project");
      expect(await inner.inbox()).toEqual(["Same project"]);
      expect(await onRoster(machine, "claude-src", "--project=default")).toBeUndefined();
    },
  );

  test("is set with projects use, which refuses an unknown name", async () => {
    const machine = bareMachine();
    await machine.json("up");
    await machine.json("projects", "add", "client-a");

    expect((await machine.muster("projects", "use", "client-b")).stderr).toContain('Did you mean "client-a"?');
    await machine.json("projects", "use", "Client-A");

    expect((await machine.muster("projects")).stdout).toBe("client-a (this folder)\ndefault\n");
    expect(await (await attach(machine)).call("relay_name")).toMatchObject({ project: "client-a" });
  });

  test("is not taken from a project that does not exist, or from an agent started in the home folder", async () => {
    const machine = bareMachine();
    const lost = await attach(machine, { args: ["--project=nowhere"] });
    expect((await lost.attempt("relay_inbox")).text).toContain('There is no project "nowhere"');

    await machine.json("projects", "add", "client-a");
    await (await attach(machine, { args: ["--project=client-a"], cwd: machine.root })).name();

    expect((await machine.json("projects")).current).toBeUndefined();
  });
});
