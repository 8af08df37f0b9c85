import { existsSync, readdirSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { installAgents } from "../support/agents.ts";
import { attach } from "../support/attached.ts";
import { isFullRun } from "../support/full-run.ts";
import { checkpoint, eventually, isAlive, machineWith, processesOf, statuses } from "../support/machine.ts";

/** The next result that an attached agent gets. */
async function nextResult(lead) {
  for (;;) {
    const { messages } = await lead.call("relay_inbox", { wait: true });
    const result = messages.find(({ from }) => from !== "muster");
    if (result) return result.body;
  }
}

test("a Claude Code lead lands work through a Codex and an ACP worker, with the runner killed on the way", async () => {
  const machine = machineWith();
  const models = await installAgents(machine, ["claude", "codex", "opencode"]);
  const [lead, api, docs] = ["lead", "api", "docs"].map(models.of);
  const slow = checkpoint(machine, "slow");

  await machine.json(
    "spawn",
    "--provider=claude",
    "--profile=lead",
    "--approval-mode=open",
    "Split this up and get it done",
  );
  await lead.mcp("relay_spawn_agent", {
    provider: "codex",
    label: "api",
    prompt: "Write the API",
    lifecycle: "transient",
    approvalMode: "open",
  });
  await lead.mcp("relay_spawn_agent", {
    provider: "opencode",
    label: "docs",
    prompt: "Write the docs",
    lifecycle: "transient",
  });
  await lead.say("Waiting for them.");

  await docs.create("docs.md", "docs\n");
  await docs.finish("Add the docs");
  expect(await lead.hears()).toMatch(/Result of docs: succeeded.*Its work landed on main/);
  await lead.say("One to go.");
  await eventually(async () => (await machine.client().call("agents.get", { agentId: "lead" })).state === "idle");

  void api.shell(`echo api > api.txt; ${slow.command}`);
  await slow.reached();
  const before = processesOf(machine);
  process.kill(machine.service("runner").pid, "SIGKILL");
  await machine.json("up");
  await expect.poll(() => before.filter(isAlive)).toEqual([]);

  expect(await lead.hears()).toContain("Result of api: interrupted");
  const requests = api.requests.length;
  await lead.mcp("relay_agent_action", { agentId: "api", action: "resume" });
  await lead.say("Resumed.");
  await eventually(() => api.requests.length > requests);
  expect((await api.sees()).match(/Write the API/g)).toHaveLength(1);
  await api.finish("Add the API");

  expect(await lead.hears()).toMatch(/Result of api: succeeded.*Its work landed on main/);
  await lead.say("Both have landed.");
  const waited = await machine.muster("wait", "--json");
  expect([waited.code, statuses(waited)]).toEqual([0, { api: "landed", docs: "landed" }]);
  expect(machine.subjects()).toEqual(["Add the API", "Add the docs", "Start"]);
  expect((await machine.json("inbox")).messages).toMatchObject([
    { from: "lead", body: expect.stringContaining("Both have landed.") },
  ]);

  expect((await machine.muster("logs")).stdout).toMatch(/ lead +Both have landed/);
  expect(processesOf(machine)).not.toEqual([]);
  expect((await machine.json("stop", "lead")).stopped).toEqual(["lead"]);
  expect(processesOf(machine)).toEqual([]);
  expect(readdirSync(`${machine.home}/worktrees`)).toEqual([]);
  await expect.poll(() => readdirSync(`${machine.home}/environments`)).toEqual([]);
});

test("a person's own agent on a feature branch spawns within its rights, and an idle child costs no process", async () => {
  const machine = machineWith();
  machine.write(`${machine.home}/config.yaml`, "limits: { idle: 200ms }\r\npolicies:\r\n  Default: { agents: 2 }\r\n");
  machine.git("switch", "--quiet", "--create", "feature");
  machine.commit({ "feature.txt": "begun\n" });
  const models = await installAgents(machine, ["claude"]);
  const lead = await attach(machine);
  const refusalOf = async (input) => (await lead.attempt("relay_spawn_agent", { prompt: "Work", ...input })).first;

  const { runners } = await lead.call("relay_spawn_targets");
  expect(runners).toMatchObject([
    { freeSlots: 16, providers: [{ name: "claude", models: expect.arrayContaining(["haiku"]) }] },
  ]);
  expect(await refusalOf({ provider: "codex" })).toContain("not installed");
  expect(await refusalOf({ profile: "reviwer" })).toContain("reviewer");
  expect(await refusalOf({ resumeWorkspace: { branch: "nowhere" } })).toContain('no branch "nowhere"');
  expect(readdirSync(`${machine.home}/environments`)).toEqual([]);

  const spawn = {
    prompt: "Remember the word quince",
    label: "a",
    providerArgs: ["--max-turns", "40"],
    spawnRequestId: "r",
  };
  const base = machine.git("rev-parse", "feature");
  expect(await lead.call("relay_spawn_agent", spawn)).toMatchObject({ target: "feature", base });
  expect(await lead.call("relay_spawn_agent", spawn)).toMatchObject({ name: "a", repeated: true });
  expect(readdirSync(`${machine.home}/environments`)).toHaveLength(1);

  const [request] = await eventually(async () =>
    (await machine.requests()).length > 0 ? machine.requests() : undefined,
  );
  expect([request.title, processesOf(machine)]).toEqual(["Use providerArgs claude --max-turns 40", []]);
  await machine.json("approve", request.id);
  const model = models.of("a");
  expect(await model.shell("cat feature.txt > copy.txt; cat feature.txt")).toContain("begun");
  await model.say("Copied.");
  expect(await nextResult(lead)).toMatch(/not handed in[\s\S]*Copied\./);
  expect((await machine.json("diff", "a")).diff).toContain("+++ b/copy.txt");
  await expect.poll(() => processesOf(machine)).toEqual([]);

  await lead.call("relay_send_message", { to: "a", body: "Hand it in" });
  expect(await model.sees()).toMatch(/quince[\s\S]*Hand it in/);
  await model.finish("Copy the file");
  expect(await nextResult(lead)).toContain("Its work landed on feature");
  expect([machine.subjects("feature")[0], machine.subjects("main")]).toEqual(["Copy the file", ["Start"]]);

  await lead.call("relay_spawn_agent", { provider: "command", label: "wipe", prompt: 'touch "$SCRATCH/ran"' });
  const [command] = await eventually(async () =>
    (await machine.requests()).length > 0 ? machine.requests() : undefined,
  );
  expect(await refusalOf({})).toContain("2 agents in a tree");
  await machine.json("deny", command.id);
  expect(await nextResult(lead)).toContain("The person said no.");
  expect(existsSync(machine.path("ran"))).toBe(false);
});

test.runIf(isFullRun)(
  "a child can work in its parent's worktree, and agent-relay's tools spawn and remove",
  async () => {
    const machine = machineWith();
    const models = await installAgents(machine, ["claude"]);
    const [parent, guest] = ["parent", "guest"].map(models.of);
    const person = await attach(machine, { args: ["--tools=agent-relay"] });

    const { nodes } = await person.call("query_nodes", { capability: "spawn:claude" });
    expect((await person.call("query_nodes", { capability: "codex" })).nodes).toEqual([]);
    expect((await person.attempt("spawn", { name: "x", target_node: "elsewhere" })).first).toContain(nodes[0].name);
    await person.call("create_channel", { name: "build" });
    await person.call("spawn", {
      name: "parent",
      cli: "claude",
      persona: "lead",
      task: "Build it",
      channels: ["build"],
      target_node: nodes[0].name,
    });
    expect((await person.call("list_channels")).channels.find(({ name }) => name === "#build").members).toContain(
      "parent",
    );

    await parent.mcp("relay_spawn_agent", { label: "guest", prompt: "Add a file", workspaceMode: "inherit" });
    await parent.say("Waiting.");
    await guest.create("by-the-guest.txt", "here\n");
    await guest.say("Added.");
    expect(await parent.shell("cat by-the-guest.txt")).toContain("here");

    expect(await person.call("remove_agent", { name: "parent" })).toEqual({ stopped: ["parent", "guest"] });
    const savedRef = await eventually(
      async () => (await machine.client().call("agents.get", { agentId: "parent" })).savedRef,
    );
    expect(machine.git("show", `${savedRef}:by-the-guest.txt`)).toBe("here");

    await person.call("add_agent", { name: "brief", cli: "claude", task: "Look", exit_after_task: true });
    await models.of("brief").say("Looked.");
    await eventually(async () => (await machine.client().call("agents.get", { agentId: "brief" })).state === "stopped");
  },
);

test.runIf(isFullRun)(
  "a follow-up resumes the conversation after clean-up and a revert, and is briefed where it cannot",
  async () => {
    const machine = machineWith();
    const models = await installAgents(machine, ["claude"]);
    const run = machine.startPlan([{ id: "a", prompt: "Write a" }]);
    await models.of("a").create("a.txt", "the first line\n");
    await models.of("a").ready("Add a");
    await models.of("a").say("I chose the word quince.");
    await run.done;
    await machine.json("revert", "a");

    // A resumed conversation keeps the system prompt that it began with, and the model is told apart by that.
    const resumed = machine.start(["followup", "a", "Write it again, louder", "--json"]);
    const model = await Promise.race(
      ["a", "a-followup"].map((name) =>
        models
          .of(name)
          .hears()
          .then(() => models.of(name)),
      ),
    );
    expect(await model.sees()).toMatch(/quince[\s\S]*Write it again, louder/);
    await model.create("a.txt", "THE FIRST LINE\n");
    await machine.json("gc");
    await model.finish("Add a again");
    expect(statuses(await resumed.done)).toEqual({ a: "landed", "a-followup": "landed" });
    expect(machine.read("a.txt")).toBe("THE FIRST LINE\n");

    rmSync(machine.path("home/.claude/projects"), { recursive: true });
    const briefed = machine.start(["followup", "a-followup", "Now whisper", "--json"]);
    expect(await models.of("a-followup-2").hears()).toMatch(
      /Write it again, louder[\s\S]*Add a again[\s\S]*\+THE FIRST LINE[\s\S]*Now whisper/,
    );
    await models.of("a-followup-2").finish();
    expect((await briefed.done).code).toBe(0);
  },
);
