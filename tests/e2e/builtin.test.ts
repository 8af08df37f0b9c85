// What is particular to Muster's own agent. provider-contract.test.ts has what it shares with every provider.

import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { builtinEntry, installAgents } from "../support/agents.ts";
import { startDeskServer } from "../support/desk-server.ts";
import { isFullRun } from "../support/full-run.ts";
import { eventually, machineWith } from "../support/machine.ts";

const pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

async function machineWithBuiltin(entryOf, files = {}) {
  const machine = machineWith(files);
  const models = await installAgents(machine, []);
  machine.write(join(machine.home, "config.yaml"), { providers: { builtin: entryOf(models) } });
  return { machine, model: models.of("a"), models };
}

function withoutCacheMarks(value) {
  return JSON.parse(JSON.stringify(value, (key, inner) => (key === "cache_control" ? undefined : inner)));
}

test("each request extends the last, with the project's instructions and memory, and a failure is ridden out", async () => {
  const entry = (models) => ({
    api: "anthropic",
    model: "claude-sonnet-4-6",
    env: { ANTHROPIC_BASE_URL: `${models.url}/builtin`, ANTHROPIC_API_KEY: "only-for-the-model" },
  });
  const { machine, model } = await machineWithBuiltin(entry, { "AGENTS.md": "Indent with tabs.\n" });
  machine.commit({ "dot.png": Buffer.from(pixel, "base64") });
  await machine.json("up", "--port=0");
  await machine.json("memory", "set", "tests", "The tests need no network");
  const run = machine.startPlan([{ id: "a", prompt: "Write the greeting", approvalMode: "open" }]);

  expect(await model.sees()).toMatch(/The tests need no network[\s\S]*Indent with tabs/);
  expect(model.requests[0].headers["x-api-key"]).toBe("only-for-the-model");
  expect(await model.shell("env")).not.toContain("only-for-the-model");
  expect(await model.tool("read", { path: "dot.png" })).toContain(pixel);
  expect(await model.tool("reed", { path: "dot.png" })).toMatch(/reed[\s\S]*read/);
  expect(await model.tool("write", { path: "greeting.txt" })).toContain("content");

  // The server fails once, and then hangs up in mid-reply.
  model.refuse(503, { type: "api_error", message: "Back soon" }, { "retry-after": "2" })();
  await model.breakOff();
  await model.create("greeting.txt", "hello\n");
  await model.finish("Greet");
  expect((await run.done).code).toBe(0);
  expect(machine.read("greeting.txt")).toBe("hello\n");
  expect((await machine.muster("logs")).stdout).toContain(
    "The model request failed: Back soon (503). It is repeated in 2s.",
  );

  const bodies = model.requests.map(({ body }) => body);
  for (const [index, body] of bodies.entries()) {
    const earlier = withoutCacheMarks(bodies[Math.max(0, index - 1)]);
    const start = { ...body, messages: body.messages.slice(0, earlier.messages.length) };
    expect(JSON.stringify(withoutCacheMarks(start))).toBe(JSON.stringify(earlier));
    expect([body.system.at(-1), body.messages.at(-1).content.at(-1)]).toMatchObject(
      Array(2).fill({ cache_control: { type: "ephemeral" } }),
    );
  }
});

test("a local model gets no vendor's key, compacts when full or refused, and is stopped when it goes in circles", async () => {
  const entry = (models) => builtinEntry(models, "openai", { contextWindow: 8000, images: true });
  const { machine, model } = await machineWithBuiltin(entry, { "long.txt": "a line of some length\n".repeat(900) });
  machine.commit({ "dot.png": Buffer.from(pixel, "base64") });
  machine.env.OPENAI_API_KEY = "the-vendors-key";
  machine.write(join(machine.home, "agents/reader.md"), "---\ntools: Read, Bash\n---\nOnly look.\n");
  machine.startPlan([{ id: "a", prompt: "Write the greeting", profile: "reader" }], "--wait");

  expect(await model.tool("read", { path: "dot.png" })).toContain(`data:image/png;base64,${pixel}`);
  expect(await model.sees()).not.toMatch(/"name":"(write|edit|apply_patch|import_file)"/);
  expect(JSON.stringify(model.requests[0].headers)).not.toContain("the-vendors-key");

  expect(await model.tool("read", { path: "long.txt" })).toContain("replaced by a summary");
  await model.say("I have read long.txt.");
  expect(await model.sees()).toMatch(/I have read long.txt[\s\S]*Write the greeting/);
  expect(await model.sees()).not.toContain("a line of some length");

  // The server's window is smaller than the entry says, so even the request for a summary has to be shortened.
  await model.shell("echo my last step");
  const overflow = { message: "the request exceeds the available context size", type: "exceed_context_size_error" };
  model.refuse(400, overflow)();
  expect(await model.hears()).toContain("replaced by a summary");
  model.refuse(400, overflow)();
  expect(await model.hears()).toMatch(/<conversation>[\s\S]*my last step/);
  expect(model.requests.at(-1).body.tools).toBeUndefined();
  await model.say("I echoed.");
  expect(await model.sees()).toContain("I echoed.");

  for (let repeat = 1; repeat < 20; repeat += 1) await model.tool("read", { path: "check.sh" });
  void model.tool("read", { path: "check.sh" });
  const request = await eventually(async () => (await machine.requests())[0]);
  expect(request.title).toContain("It called read 20 times in a row");

  await machine.json("approve", request.id, "Read the long one");
  for (let summary = 0; summary < 3; summary += 1) {
    expect(await model.tool("read", { path: "long.txt" })).toContain("replaced by a summary");
    await model.say("I have yet to read long.txt.");
  }
  void model.tool("read", { path: "long.txt" });
  await expect.poll(async () => (await machine.requests())[0]?.title).toContain("full again after each of 3 summaries");
});

test.runIf(isFullRun)(
  "a missing or wrong key stops the task, and a crash in mid-call or mid-write loses no conversation",
  async () => {
    const entry = (models) =>
      builtinEntry(models, "openai", { apiKeyEnv: "MY_KEY", model: "gpt-5.5", maxOutputTokens: 500 });
    const { machine, model } = await machineWithBuiltin(entry);
    const stop = () => eventually(async () => (await machine.requests())[0]);

    expect((await machine.muster("doctor")).stdout).toContain("MY_KEY is not set");
    machine.startPlan([{ id: "a", prompt: "Write the greeting", approvalMode: "open" }], "--wait");
    expect((await stop()).title).toContain("MY_KEY is not set");

    machine.env.MY_KEY = "wrong";
    const relent = model.refuseAs("badKey");
    await machine.json("retry", "--detach");
    await expect.poll(async () => (await stop()).title).toContain("Incorrect API key provided");
    expect(model.requests.map(({ headers }) => headers.authorization)).toEqual(["Bearer wrong"]);
    relent();

    await machine.json("approve", (await stop()).id);
    const killed = model.shell('touch "$SCRATCH/began"; sleep 600');
    await eventually(() => existsSync(machine.path("began")));
    await machine.json("down");
    const folder = join(machine.home, "conversations");
    machine.write(join(folder, readdirSync(folder)[0]), '{"role":"tool","cont', { flag: "a" });
    await machine.json("up");

    expect(await killed).toContain("may have run in part");
    expect(await model.sees()).toContain("sleep 600");

    // OpenAI's reasoning models take their limit under one name only, and its refusals say how long to wait.
    const { max_tokens: older, max_completion_tokens: newer } = model.requests.at(-1).body;
    expect([older, newer]).toEqual([undefined, 500]);
    const asked = model.requests.length;
    model.refuse(429, { message: "Slow down" }, { "retry-after": "240" });
    await expect.poll(async () => (await machine.muster("logs")).stdout).toContain("Try again in 240s");
    expect(model.requests).toHaveLength(asked);
  },
);

test("an entry that is incomplete or misplaced is refused, and builtin is never used unasked", async () => {
  const machine = machineWith();
  machine.env.ANTHROPIC_API_KEY = "dummy";
  expect((await machine.muster("run", "Greet")).stderr).toContain("No agent CLI was found");
  expect((await machine.muster("run", "Greet", "--provider=builtin")).stderr).toContain('"builtin" is not set up');

  const entries = [
    "builtin: { api: OpenAI }",
    "local: { extends: builtin, api: openai, model: m, command: ollama }",
    "claude: { baseUrl: 'http://127.0.0.1:9' }",
  ];
  machine.write(join(machine.home, "config.yaml"), `providers:\n  ${entries.join("\n  ")}\n`);
  expect((await machine.muster("run", "Greet")).stderr).toMatch(
    /config.yaml:2: .*"model".*\n.*config.yaml:3: .*run a CLI.*\n.*config.yaml:4: .*extends: builtin/,
  );
});

test.runIf(isFullRun)("a profile's server at a URL is given a new session once it has forgotten the last", async () => {
  const { machine, model } = await machineWithBuiltin((models) => builtinEntry(models, "anthropic"));
  const desk = await startDeskServer();
  const profile = { mcpServers: { desk: { url: desk.url, headers: { "x-team": "ops" } } } };
  machine.write(join(machine.home, "agents/clerk.md"), `---\n${JSON.stringify(profile)}\n---\nFile tickets.\n`);
  const run = machine.startPlan([{ id: "a", prompt: "File two", profile: "clerk", approvalMode: "open" }]);

  expect(await model.mcp("ticket", {}, "desk")).toContain("Call 1 for ops");
  desk.session = "second";
  expect(await model.mcp("ticket", {}, "desk")).toContain("Call 2 for ops");
  await model.finish("Filed");
  expect((await run.done).code).toBe(0);
});
