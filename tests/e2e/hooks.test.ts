import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { builtinEntry, installAgents } from "../support/agents.ts";
import { exampleIn } from "../support/doc-examples.ts";
import { isFullRun } from "../support/full-run.ts";
import { joinRunner } from "../support/joined-runner.ts";
import { eventually, machineWith as ownMachineWith, statuses } from "../support/machine.ts";
import { shareServices } from "../support/shared-services.ts";

const { machineWith } = shareServices();

const toolHooks = {
  ".muster/hooks/no-deploys.sh": 'case "$MUSTER_COMMAND" in *deploy*) echo "Deploys are not yours."; exit 1;; esac\n',
  ".muster/hooks.yaml": {
    beforeTool: [
      { tools: "Shell", run: 'sh "$MUSTER_HOOKS/no-deploys.sh"' },
      { tools: "edit", paths: "frozen", run: 'echo "$1 is frozen."; exit 1' },
      { tools: "relay_memory", run: "sleep 600", timeout: "300ms" },
    ],
    afterEdit: { paths: "*.js", run: '! grep -H "var " "$@"' },
    afterTool: { tools: "relay_workspace_*", run: 'cat > "$SCRATCH/after.json"' },
  },
};

async function meetToolHooks(machine, model) {
  await machine.json("trust", "--yes");
  const run = machine.startPlan([{ id: "a", prompt: "Write a.js", approvalMode: "open" }]);

  await model.shell("echo true > .muster/hooks/no-deploys.sh");
  expect(await model.shell('touch "$SCRATCH/deployed"')).toContain("Deploys are not yours.");
  const job = { command: 'touch "$SCRATCH/deployed"', run_in_background: true };
  expect(await model.mcp("shell", job)).toContain("Deploys are not yours.");
  expect(await model.create("frozen/x.txt", "x\n")).toContain("frozen/x.txt is frozen.");
  expect(await model.create("a.js", "var a;\n")).toContain("a.js:var a;");
  expect(await model.mcp("relay_memory", { action: "search" })).toMatch(/timed out.*counts as a refusal/);
  await model.shell("git checkout .muster");
  await model.finish("Add a.js");

  const { code, stderr } = await run.done;
  expect(code).toBe(0);
  expect(stderr).toContain("The beforeTool hook `sleep 600` timed out");
  expect([machine.path("deployed"), join(machine.repository, "frozen")].filter(existsSync)).toEqual([]);
  expect(JSON.parse(machine.read(machine.path("after.json")))).toMatchObject({
    tool: "relay_workspace_ready",
    input: { summary: "Add a.js" },
    result: { failed: false },
  });
}

test("hooks refuse and lint the calls of Claude Code, which cannot edit them away", async () => {
  const machine = machineWith(toolHooks);
  await meetToolHooks(machine, (await installAgents(machine, ["claude"])).of("a"));
});

test.runIf(isFullRun)("hooks refuse and lint the calls of the built-in agent", async () => {
  const machine = ownMachineWith(toolHooks);
  const models = await installAgents(machine, []);
  machine.write(join(machine.home, "config.yaml"), { providers: { builtin: builtinEntry(models, "openai") } });
  await meetToolHooks(machine, models.of("a"));
});

test.runIf(isFullRun).each(["codex", "opencode", "gemini"])(
  "hooks see what %s asks for and reports",
  async (provider) => {
    const machine = machineWith(toolHooks);
    const model = (await installAgents(machine, [provider])).of("a");
    await machine.json("trust", "--yes");
    const approvalMode = provider === "codex" ? "guarded" : "open";
    const run = machine.startPlan([{ id: "a", prompt: "Write a.js", approvalMode }]);

    await model.shell('touch "$SCRATCH/deployed"', { outsideSandbox: true });
    await model.create("a.js", "var a;\n");
    // Codex may drop the request that it has out when it is steered, and this call with it.
    await model.mcp("relay_inbox");
    expect(await model.mcp("relay_memory", { action: "search" })).toContain("counts as a refusal");
    await model.finish("Add a.js");

    expect((await run.done).code).toBe(0);
    expect(existsSync(machine.path("deployed"))).toBe(false);
    const heard = JSON.stringify(model.requests.at(-1).body);
    expect(heard).toContain("Deploys are not yours.");
    expect(heard).toContain("a.js:var a;");
  },
);

test("a repository's hooks run only as they were trusted, and refuse a spawn and a landing", async () => {
  const note = (words) => `echo "${words}" >> "$SCRATCH/events"`;
  const hooks = {
    beforeSpawn: 'test "$MUSTER_AGENT" != banned || { echo "Not that one."; exit 1; }',
    afterSpawn: note("spawned $MUSTER_BRANCH"),
    beforeLanding: { paths: "b.txt", run: 'test -e "$SCRATCH/thaw" || { echo "It is Friday."; exit 1; }' },
    afterLanding: [note("landed $* $MUSTER_COMMIT"), "no-such-program"],
  };
  const machine = machineWith({ ".muster/hooks.yaml": hooks });

  const untrusted = await machine.runPlan([{ id: "a", run: "touch a.txt" }]);
  expect(untrusted.stderr).toContain("do not run until you review them with `muster trust`");
  expect((await machine.muster("trust")).stderr).toContain("Pass --yes.");
  expect(existsSync(machine.path("events"))).toBe(false);

  expect((await machine.muster("trust", "--yes")).stdout).toContain("no-such-program");
  machine.commit({ ".muster/hooks.yaml": { afterSpawn: note("changed") } });
  const run = machine.startPlan(
    [
      { id: "banned", run: "touch banned.txt" },
      { id: "b", run: "touch b.txt" },
    ],
    "--wait",
  );
  const request = await eventually(async () => (await machine.requests())[0]);
  expect(request.title).toMatch(/Cannot land "b".*It is Friday/);
  machine.write(machine.path("thaw"));
  await machine.client().call("requests.answer", { requestId: request.id, decision: "approved" });

  const result = await run.done;
  expect(statuses(result)).toEqual({ banned: "failed", b: "landed" });
  expect(result.json.tasks[0].reason).toContain("Not that one.");
  expect(result.stderr).toContain("Changed since you trusted the repository: .muster/hooks.yaml");
  expect(result.stderr).toContain("The afterLanding hook `no-such-program` exited with code 127");
  expect(machine.read(machine.path("events"))).toBe(
    `spawned agent/b\nlanded b.txt ${machine.git("rev-parse", "main")}\n`,
  );

  await machine.json("trust", "--revoke");
  expect((await machine.json("hooks")).hooks).toEqual([]);
});

test("each plan tells of untrusted hooks once, also when another runs in between", async () => {
  const machine = machineWith({ ".muster/hooks.yaml": { afterSpawn: "true" } });
  const run = machine.startPlan([
    { id: "a", run: 'touch "$SCRATCH/begun"; until [ -e "$SCRATCH/go" ]; do sleep 0.1; done' },
    { id: "b", run: "true", needs: ["a"] },
  ]);
  await eventually(() => existsSync(machine.path("begun")));
  const between = await machine.runPlan([{ id: "c", run: "true" }]);
  machine.write(machine.path("go"));

  for (const { stderr } of [between, await run.done]) expect(stderr.match(/`muster trust`/g)).toHaveLength(1);
});

test("a file of hooks is checked before it is trusted, and never from an agent's workspace", async () => {
  const machine = machineWith({ ".muster/hooks.yaml": "\ufeff# Ours\r\nafterEdits: true\r\n" });
  expect((await machine.muster("trust", "--yes")).stderr).toMatch(/\.muster\/hooks.yaml:2: .*afterEdit/);

  const example = exampleIn("hooks.md", "yaml");
  machine.write(".muster/hooks.yaml", example);
  const asAgent = await machine.start(["trust", "--yes"], { env: { MUSTER_WORKSPACE_ID: "workspace-1" } }).done;
  expect(asAgent.stderr).toContain("This is an agent's workspace.");
  expect((await machine.json("trust", "--yes")).trusted).toBe(true);
});

test.runIf(isFullRun)(
  "hooks go with the work to another runner, and the work stays if they are too large",
  async () => {
    const machine = ownMachineWith({
      ".muster/hooks.yaml": { afterSpawn: "./note" },
    });
    machine.write(".muster/hooks/note", '#!/bin/sh\necho "$PWD" > "$SCRATCH/ran-in"\n', { mode: 0o755 });
    await machine.json("trust", "--yes");
    const other = await joinRunner(machine, { labels: ["far"] });

    expect((await machine.runPlan([{ id: "a", run: "touch a", runsOn: "far" }])).code).toBe(0);
    expect(machine.read(machine.path("ran-in"))).toContain(other.home);

    machine.write(join(machine.home, "hooks/large"), Buffer.alloc(2 ** 21));
    const { json } = await machine.runPlan([{ id: "b", run: "touch b", runsOn: "far" }]);
    expect(json.tasks[0].reason).toContain("cannot be sent to another runner");
  },
);
