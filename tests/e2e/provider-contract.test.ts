// What every provider must do. Starting a CLI is most of the cost, so one agent of each walks through all of it.

import { existsSync, readdirSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { MusterClient } from "../../src/client/index.ts";
import { agentCli, builtinEntry, installAgents } from "../support/agents.ts";
import { isFullRun } from "../support/full-run.ts";
import { checkpoint, eventually, isAlive, machineWith } from "../support/machine.ts";

const everything = { steer: true, interrupt: true, compact: true, resume: true };
const contracts = {
  claude: {
    model: "claude-opus-4-6",
    listed: "opus",
    effort: '"effort":"low"',
    argument: "--max-turns=500",
    priced: true,
    can: everything,
  },
  codex: {
    model: "gpt-6-sol",
    listed: "gpt-5.5",
    effort: '"effort":"low"',
    argument: "--disable=apps",
    priced: false,
    can: everything,
  },
  opencode: {
    model: "scripted/other",
    listed: "scripted/usual",
    effort: '"reasoning_effort":"low"',
    argument: "--pure",
    priced: true,
    can: everything,
    ownSettings: [
      "home/.config/opencode/opencode.json",
      { $schema: "https://opencode.ai/config.json", permission: { bash: "allow", edit: "allow" } },
    ],
  },
  gemini: {
    model: "gemini-2.5-flash-lite",
    listed: "gemini-2.5-pro",
    argument: "--screen-reader",
    priced: false,
    can: { ...everything, steer: false, compact: false },
    ownSettings: [
      "home/.gemini/settings.json",
      { privacy: { usageStatisticsEnabled: false }, tools: { allowed: ["run_shell_command", "write_file"] } },
    ],
  },
  "builtin on Anthropic's API": {
    api: "anthropic",
    model: "claude-opus-4-6",
    listed: "usual",
    effort: '"effort":"low"',
    priced: false,
    can: everything,
  },
  "builtin on OpenAI's API": {
    api: "openai",
    model: "gpt-6-sol",
    listed: "usual",
    effort: '"reasoning_effort":"low"',
    priced: false,
    can: everything,
  },
};

function call(machine, operation, input = {}) {
  return new MusterClient(machine.service("relay")).call(operation, input);
}

async function ofPlan(machine, operation) {
  const [plan] = (await call(machine, "plans.list")).plans;
  return call(machine, operation, { planId: plan.id });
}

async function logged(machine) {
  return JSON.stringify((await ofPlan(machine, "logs.read")).entries);
}

function details(machine) {
  return call(machine, "agents.get", { agentId: "a" });
}

function act(machine, action, message?) {
  return call(machine, "agents.act", { agentId: "a", action, message });
}

function turnEnds(machine, lastOutcome) {
  return expect.poll(() => details(machine)).toMatchObject({ state: "idle", lastOutcome });
}

/** The ids of the processes that the runner has started and that are still running. */
function running(machine) {
  const folder = join(machine.home, "processes");
  const records = readdirSync(folder).filter((file) => file.endsWith(".json"));
  return records.map((file) => JSON.parse(machine.read(join(folder, file))).leader?.pid).filter(isAlive);
}

const tried = Object.keys(contracts).filter((provider) => isFullRun || provider !== "opencode");

test.each(tried)("%s keeps the provider contract", async (provider) => {
  const { api, model: modelName, listed, effort, argument, priced, can, ownSettings } = contracts[provider];
  const machine = machineWith({ "muster.yaml": "gate: sh check.sh\nallow: [sh hold.sh, sh job.sh, mcp__mine__*]\n" });
  const models = await installAgents(machine, api ? [] : [provider]);
  const model = models.of("a");
  const entry = api ? builtinEntry(models, api, { contextWindow: 200_000 }) : { extends: provider };
  const secret = machine.write(machine.path("secret.txt"), "the contents of a private file");
  machine.commit({
    "hold.sh": 'until [ -e "$SCRATCH/released" ]; do sleep 0.05; done\n',
    "job.sh": `until [ -e "$SCRATCH/job-released" ]; do sleep 0.05; done
      [ -d "$MUSTER_CONTEXT" ] && echo "$MUSTER_PLAN has its context"; exit 3\n`,
  });
  if (ownSettings) machine.write(machine.path(ownSettings[0]), ownSettings[1]);
  machine.write(join(machine.home, "config.yaml"), {
    providers: { work: { ...entry, aliases: { mine: modelName } } },
  });

  const server = { command: "node", args: [resolve(import.meta.dirname, "../support/personal-mcp-server.js")] };
  const profile = { tools: "Bash, Read, Edit, Write", mcpServers: { mine: server } };
  machine.write(join(machine.home, "agents/greeter.md"), `---\n${JSON.stringify(profile)}\n---\nGreet @everyone.\n`);

  // It starts with its model, effort and profile, and reads its prompt only as text.
  const prompt = `/clear @${secret} and write the greeting`;
  const choices = [
    "--provider=work",
    "--model=mine",
    "--effort=low",
    "--profile=greeter",
    ...(argument ? [`--provider-arg=${argument}`] : []),
  ];
  await machine.json("spawn", prompt, "--label=a", ...choices);
  expect(await model.hears()).toContain(prompt);
  const opening = (await model.sees()) + model.requests[0].path;
  expect(opening).not.toContain("the contents of a private file");
  expect(opening).toMatch(new RegExp(`("model":"|/models/)${modelName.replace("scripted/", "")}[":]`));
  if (effort) expect(opening).toContain(effort);
  expect(opening).not.toMatch(/"name":"(task|invoke_agent|spawn_agent|Workflow|web_?fetch)"/i);
  expect(opening).toContain("Greet @everyone.");
  if (api) expect(opening.match(/"name":"\w*job_output"/g)).toHaveLength(1);
  const commandLine = machine.read(`/proc/${running(machine)[0]}/cmdline`);
  if (argument) expect(commandLine.split("\0")).toContain(argument);
  // Only a subscriber's Claude Code has this tool, which schedules agents on Anthropic's machines.
  if (provider === "claude") expect(commandLine).toMatch(/--disallowedTools=[\w,]*RemoteTrigger/);
  expect(commandLine).not.toMatch(/Nobody is watching live|Bearer/);
  await expect.poll(() => details(machine)).toMatchObject({ ready: true, capabilities: can });

  // Ordinary work goes ahead. The rest is asked, whatever the person's own settings approve.
  // ACP wants the path of a server's program.
  const program = ["opencode", "gemini"].includes(provider) ? machine.path("bin/node") : "";
  expect(await model.mcp("lookup", {}, "mine")).toContain(`the answer from my own server, started as ${program}`);
  if (api) expect(await model.mcp("measure", {}, "mine")).toContain("eleven fathoms");
  await model.create("greeting.txt", "hello\n");
  expect(await model.shell("cat greeting.txt")).toContain("hello");
  const { entries } = await eventually(async () => {
    const page = await call(machine, "agents.transcript", { agentId: "a" });
    return page.entries.some(({ text }) => text.includes("cat greeting.txt")) && page;
  });
  const edit = entries.findLast(({ edits }) => edits);
  expect(edit.edits).toEqual([{ path: "greeting.txt", patch: "+hello" }]);
  expect(entries.filter(({ callId }) => callId === edit.callId).map(({ kind }) => kind)).toEqual(["tool", "result"]);
  const refused = model.shell("git branch elsewhere", { outsideSandbox: true });
  const request = await eventually(async () => (await machine.requests())[0]);
  expect(request).toMatchObject({ kind: "permission", title: "Run: git branch elsewhere" });
  await machine.json("deny", request.id, "Stay on your own branch");
  expect(await refused).toContain("Stay on your own branch");
  expect(await model.sees()).toContain("cat greeting.txt");
  expect(machine.git("branch", "--list", "elsewhere")).toBe("");

  // Its jobs meet the approval mode, outlive its turn, and wake it.
  const startJob = (command) => model.mcp("shell", { command, run_in_background: true });
  const refusedJob = startJob("git tag from-a-job");
  await machine.json("deny", (await eventually(async () => (await machine.requests())[0])).id, "No tags");
  expect(await refusedJob).toContain("No tags");
  const [jobId] = (await startJob("sh job.sh")).match(/job-\w+(?= has started)/);
  await model.say("Waiting for my job.");
  await turnEnds(machine, "succeeded");
  machine.write(machine.path("job-released"));
  expect(await model.hears()).toMatch(/\(sh job.sh\) exited with code 3.*plan-\w+ has its context/s);
  expect(await model.mcp("job_output", { id: jobId })).toContain("has its context");

  // Mail steers it, or else starts its next turn.
  const held = model.shell("sh hold.sh");
  await machine.json("send", "--steer", "a", `/clear @${secret} in French`);
  if (can.steer) await expect.poll(() => logged(machine)).toContain("in French");
  machine.write(machine.path("released"));
  const heard = await held;
  if (!can.steer) {
    expect(heard).not.toContain("in French");
    await model.say("Written.");
  }
  expect(can.steer ? heard : await model.hears()).toContain(`/clear @${secret} in French`);
  expect(await model.sees()).not.toContain("the contents of a private file");
  await model.say("Bonjour.");

  // What it spent and how full it is are known.
  await turnEnds(machine, "succeeded");
  const { context } = await details(machine);
  expect(context.used).toBeGreaterThanOrEqual(1000);
  expect(context.size).toBeGreaterThanOrEqual(200_000);
  const { usage } = await ofPlan(machine, "plans.get");
  expect(usage.inputTokens).toBeGreaterThanOrEqual(1000);
  expect(usage.costUsd).toBeGreaterThan(0);
  expect(usage.estimatedUsd).toBe(priced ? 0 : usage.costUsd);

  // Mail wakes it. After a crash it resumes its conversation, and reaches Muster with a new token.
  await machine.json("send", "a", "Now hand it in");
  expect(await model.hears()).toContain("Now hand it in");
  const [crashed] = running(machine);
  process.kill(-crashed, "SIGKILL");
  await turnEnds(machine, "interrupted");
  await act(machine, "resume", "Go on");
  expect(await model.hears()).toContain("Go on");
  expect(await model.sees()).toContain("Bonjour.");
  await model.finish("Greet");
  await expect.poll(() => machine.subjects()).toContain("Greet");
  expect(machine.read("greeting.txt")).toBe("hello\n");
  // It is idle for a moment before its workspace is renewed, and a compaction ordered meanwhile waits for a turn.
  await expect.poll(async () => (await machine.muster("activity")).stdout).toContain("stays on, now at");
  await turnEnds(machine, "succeeded");

  // It compacts, and still knows who it is.
  if (can.compact) {
    await act(machine, "compact");
    await model.say("<summary>A greeting has landed.</summary>");
    await turnEnds(machine, "succeeded");
  } else {
    await expect(act(machine, "compact")).rejects.toMatchObject({ code: "unsupported" });
  }
  await act(machine, "inject", "One more thing");
  expect(await model.hears()).toContain("One more thing");
  expect(await model.sees()).toContain("Nobody is watching live.");
  if (can.compact) expect(await model.sees()).toContain("A greeting has landed.");

  // An interrupt ends its turn, which it still remembers afterwards.
  await model.shell("echo before the interrupt");
  await act(machine, "interrupt");
  await turnEnds(machine, "cancelled");
  await act(machine, "resume", "Where were we?");
  expect(await model.hears()).toContain("Where were we?");
  expect(await model.sees()).toContain("echo before the interrupt");

  // A stop leaves nothing behind.
  const processes = running(machine);
  await machine.json("stop", "a");
  await expect.poll(() => details(machine)).toMatchObject({ state: "stopped" });
  expect([crashed, ...processes].filter(isAlive)).toEqual([]);
  expect(readdirSync(machine.home, { recursive: true }).filter((path) => path.startsWith("launches/"))).toEqual([]);
  if (ownSettings) expect(JSON.parse(machine.read(machine.path(ownSettings[0])))).toEqual(ownSettings[1]);
  expect(machine.git("status", "--porcelain")).toBe("");

  const transcript = (await machine.muster("logs")).stdout;
  expect(transcript).toMatch(/\$ ([Ww]rite|Edit) greeting.txt\n[\s\S]*\$ relay_workspace_ready/);
  expect(transcript.match(/Bonjour\./g)).toHaveLength(1);
  expect(transcript.match(/\$ job_output/g)).toHaveLength(1);
  expect(transcript).not.toContain("without asking");

  const { providers } = (await machine.json("targets")).runners[0];
  expect(providers.find(({ name }) => name === "work")).toMatchObject({
    capabilities: can,
    models: expect.arrayContaining([listed]),
    aliases: { mine: modelName },
  });
});

test.runIf(isFullRun).each(["opencode", "gemini"])(
  "%s changes nothing when read-only, and asks nothing when open",
  async (provider) => {
    const machine = machineWith();
    const models = await installAgents(machine, [provider]);
    const [reader, free] = ["reader", "free"].map(models.of);
    const run = machine.startPlan([
      { id: "reader", prompt: "Look around", approvalMode: "read-only" },
      { id: "free", needs: ["reader"], prompt: "Make a branch", approvalMode: "open" },
    ]);

    expect(await reader.create("note.txt", "hello\n")).toContain("read-only mode");
    expect(await reader.shell("touch note.txt")).toContain("read-only mode");
    expect(await reader.mcp("shell", { command: "touch note.txt" })).toContain("read-only mode");
    expect(await reader.shell("ls")).not.toContain("note.txt");
    await reader.finish("Nothing to see");

    await free.shell("git branch elsewhere");
    await free.finish("Made it");
    expect((await run.done).code).toBe(0);
    expect(machine.git("branch", "--list", "elsewhere")).toBe("elsewhere");
  },
);

/** Gemini CLI under a name that Muster does not know. */
async function machineWithAcme(manifest) {
  const machine = machineWith();
  const models = await installAgents(machine, ["gemini"]);
  symlinkSync(agentCli("gemini"), machine.path("bin/acme"));
  const acme = { protocol: "acp", args: ["--acp"], env: { GEMINI_CLI_TRUST_WORKSPACE: "true" }, ...manifest };
  machine.write(join(machine.home, "config.yaml"), { providers: { acme } });
  return { machine, model: models.of("a") };
}

test("an agent known only by its manifest gets its instructions once, asks, resumes and lands its work", async () => {
  const { machine, model } = await machineWithAcme({
    capabilities: { interrupt: false },
    selectModel: { env: "GEMINI_MODEL" },
    login: "acme login",
  });
  const relent = model.refuse(401, { code: 401, message: "API key not valid" });
  const task = { id: "a", provider: "acme", model: "gemini-2.5-flash-lite", prompt: "Write the greeting" };

  const run = machine.startPlan([task], "--wait");
  const stop = await eventually(async () => (await machine.requests())[0]);
  expect(stop.title).toMatch(/^acme: API key not valid. Run `acme login`/);
  expect(model.requests[0].path).toContain("gemini-2.5-flash-lite");
  relent();

  await machine.json("approve", stop.id);
  expect(await model.hears()).toMatch(/Nobody is watching live[\s\S]*Write the greeting/);
  await model.create("greeting.txt", "hello\n");
  const approved = model.shell("git branch approved");
  await machine.json("approve", (await eventually(async () => (await machine.requests())[0])).id);
  await approved;
  expect(machine.git("branch", "--list", "approved")).toBe("approved");

  await model.shell("echo unasked");
  await expect.poll(() => logged(machine)).toContain("acme acted without asking, so guarded mode did not apply");

  await act(machine, "restart", "Hand it in");
  await expect.poll(() => model.hears()).toContain("Hand it in");
  expect(await model.sees()).toContain("echo unasked");
  expect((await model.sees()).match(/Nobody is watching live/g)).toHaveLength(1);
  await model.finish("Greet");
  expect((await run.done).code).toBe(0);
  expect(machine.read("greeting.txt")).toBe("hello\n");
});

test("targets asks each provider for its models once, and outlasts one that fails", async () => {
  const machine = machineWith();
  await installAgents(machine);
  const counted = `#!/bin/sh\necho >> "$SCRATCH/starts"\nexec claude "$@"\n`;
  machine.write(join(machine.home, "config.yaml"), {
    providers: {
      claude: { command: machine.write(machine.path("counted"), counted, { mode: 0o755 }) },
      broken: { protocol: "acp", command: "sh", args: ["-c", "exit 1"], models: ["small"], resume: "none" },
    },
  });

  await machine.json("targets");
  const { providers } = (await machine.json("targets")).runners[0];
  expect(providers).toMatchObject([
    { name: "claude", models: expect.arrayContaining(["sonnet"]), efforts: expect.arrayContaining(["high"]) },
    { name: "broken", models: ["small"], capabilities: { steer: false, compact: false, resume: false } },
    { name: "codex", models: expect.arrayContaining(["gpt-5.5"]), efforts: expect.arrayContaining(["high"]) },
  ]);
  expect(machine.read(machine.path("starts"))).toBe("\n");
  expect(running(machine)).toEqual([]);
});

test("a plan goes on, with its inputs, in an environment that an earlier release saved", async () => {
  const machine = machineWith();
  const model = (await installAgents(machine, ["claude"])).of("a");
  const first = checkpoint(machine, "first");
  const tasks = [
    { id: "first", run: first.command },
    { id: "a", needs: ["first"], prompt: `Look at \${{ inputs.area }}` },
  ];
  const run = machine.startPlan({ inputs: { area: {} }, tasks }, "--input", "area=a=b");

  await first.reached();
  const file = join(machine.home, "environments", readdirSync(join(machine.home, "environments"))[0]);
  const claude = { protocol: "claude", command: agentCli("claude"), args: [], env: {} };
  machine.write(file, { ...JSON.parse(machine.read(file)), providers: { claude } });
  first.open();

  expect(await model.hears()).toContain("Look at a=b");
  await model.finish("Nothing to change");
  expect((await run.done).code).toBe(0);
});

test("a program that does not speak ACP stops its task, in its own words", async () => {
  const machine = machineWith();
  const acme = { protocol: "acp", command: "sh", args: ["-c", "echo 'Usage: acme [--acp]'; exit 2"] };
  machine.write(join(machine.home, "config.yaml"), { providers: { acme } });

  machine.startPlan([{ id: "a", provider: "acme", prompt: "Write the greeting" }]);
  const request = await eventually(async () => (await machine.requests())[0]);
  expect(request.title).toContain('The provider "acme" did not start');
  expect(request.detail).toContain("exited with code 2. Usage: acme [--acp]");
});

test("a bad manifest is refused before anything starts, with the place and the fix of each mistake", async () => {
  const machine = machineWith();

  async function refusal(providers) {
    machine.write(join(machine.home, "config.yaml"), `providers:\n  ${providers.join("\n  ")}\n`);
    const { code, stderr } = await machine.muster("run", "Write the greeting");
    expect(code).toBe(2);
    return stderr;
  }

  expect(
    await refusal([
      "one: { extends: gemeni }",
      "two: { protocol: acp, resume: reload }",
      "three: { protocol: acp, selectModel: { args: [--model] } }",
    ]),
  ).toMatch(/config.yaml:2: .*"gemini".*\n.*config.yaml:3: .*"load".*\n.*config.yaml:4: .*Put \{model\}/);
  expect(
    await refusal(["one: { command: acme }", "two: { extends: codex, protocol: acp }", "claude: { compact: /c }"]),
  ).toMatch(
    /config.yaml:2: .*needs a "protocol".*\n.*config.yaml:3: .*codex speaks codex.*\n.*config.yaml:4: .*only for/,
  );
  expect(existsSync(join(machine.home, "relay.json"))).toBe(false);
});
