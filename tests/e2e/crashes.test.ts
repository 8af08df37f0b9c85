import { existsSync, readdirSync, rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import which from "which";
import { installAgents, providers } from "../support/agents.ts";
import { inFullRun, isFullRun } from "../support/full-run.ts";
import { checkpoint, eventually, isAlive, machineWith, statuses } from "../support/machine.ts";
import { createDatabase, describeWithPostgres } from "../support/postgres.ts";

/** A CLI writes its conversation to disk a moment after it has spoken. */
function hasSavedConversation(machine, words) {
  const folders = ["home/.claude/projects", "home/.codex/sessions"]
    .map((name) => machine.path(name))
    .filter(existsSync);
  const files = folders.flatMap((folder) =>
    readdirSync(folder, { recursive: true }).map((file) => `${folder}/${file}`),
  );
  return files.some((file) => file.endsWith(".jsonl") && machine.read(file).includes(words));
}

async function kill(machine, service) {
  const { pid } = machine.service(service);
  process.kill(pid, "SIGKILL");
  await expect.poll(() => isAlive(pid)).toBe(false);
}

/** The processes that the runner has started and not yet seen end. */
function supervised(machine) {
  const folder = `${machine.home}/processes`;
  const records = readdirSync(folder).filter((file) => file.endsWith(".json"));
  return records.map((file) => JSON.parse(machine.read(`${folder}/${file}`)).leader.pid);
}

async function killRelayMidPlan(env) {
  const machine = machineWith();
  Object.assign(machine.env, env);
  const models = await installAgents(machine);
  const gate = checkpoint(machine, "gate");
  const tasks = providers.map((provider) => ({ id: provider, provider, prompt: "Write a file" }));
  const run = machine.startPlan(
    [...tasks, { id: "last", needs: providers, run: "cat claude.txt codex.txt > both.txt" }],
    "--gate",
    gate.command,
  );
  const agents = providers.map(models.of);

  await Promise.all([gate.reached(), ...agents.map((model) => model.hears())]);
  const processes = supervised(machine);
  const before = machine.service("relay");
  await kill(machine, "relay");

  // With no relay, the agents go on working, and their calls to it wait.
  await Promise.all(providers.map((name) => models.of(name).create(`${name}.txt`, `${name}\n`)));
  const replies = Promise.all(providers.map((name) => models.of(name).ready(`Add ${name}`)));
  await expect.poll(() => run.stderr).toContain("Waiting for it");
  await expect.poll(() => agents.map(({ requests }) => requests.at(-1).response.writableEnded)).toEqual([true, true]);

  expect((await machine.json("up")).started).toEqual(["relay"]);
  expect(machine.service("relay")).toMatchObject({ url: before.url, token: before.token });
  for (const reply of await replies) expect(reply).toContain("Your work is handed in");
  expect(processes.filter(isAlive)).toHaveLength(3);

  for (const model of agents) await model.say("Done.");
  gate.open();
  const result = await run.done;
  expect(statuses(result)).toEqual({ claude: "landed", codex: "landed", last: "landed" });
  expect(machine.read("both.txt")).toBe("claude\ncodex\n");
  expect(machine.subjects()).toHaveLength(4);
  expect(agents.map(({ requests }) => requests.length)).toEqual([3, 3]);
  expect(result.json.usage.inputTokens).toBe(6000);
  expect((await machine.muster("logs", "codex")).stdout).toContain("Edit codex.txt");
  return machine;
}

test("kill -9 of the relay disturbs no agent, and after `muster up` the plan finishes", async () => {
  await killRelayMidPlan({});
});

describeWithPostgres("on PostgreSQL", () => {
  test.runIf(isFullRun)("kill -9 of the relay disturbs no agent, and after `muster up` the plan finishes", async () => {
    const machine = await killRelayMidPlan({ MUSTER_DATABASE_URL: await createDatabase() });
    expect(existsSync(`${machine.home}/muster.db`)).toBe(false);
  });
});

/** A plan whose one task is at work, and stays so until the test opens its checkpoint. */
async function startLongTask(machine) {
  const work = checkpoint(machine, "work");
  await machine.runPlan([{ id: "a", run: `${work.command}; touch a` }], "--no-gate", "--detach");
  await work.reached();
  // The command can get this far before the runner has noted its id.
  await expect.poll(() => supervised(machine)).toHaveLength(1);
  return work;
}

test.each(["down", "cancel"])("`muster %s` stops what a killed runner left, and starts no runner", async (command) => {
  const machine = machineWith();
  await startLongTask(machine);
  const processes = supervised(machine);
  await kill(machine, "runner");
  expect(processes.filter(isAlive)).toHaveLength(1);
  // What a power cut can leave of a record.
  machine.write(`${machine.home}/processes/process-empty.json`);

  expect((await machine.muster(command)).code).toBe(0);

  expect([...processes, machine.service("runner").pid].filter(isAlive)).toEqual([]);
});

test("after `muster down`, a plan can be looked at and cancelled, and nothing is resumed", async () => {
  const machine = machineWith();
  await startLongTask(machine);
  await machine.json("down");
  const runner = machine.service("runner");

  for (const { code, stdout } of await Promise.all(
    ["status", "logs", "requests"].map((name) => machine.muster(name)),
  )) {
    expect(stdout).toContain("still stopped");
    expect(code).toBe(0);
  }
  expect(statuses(await machine.muster("cancel", "--json"))).toEqual({ a: "cancelled" });
  expect(machine.service("runner")).toEqual(runner);
  expect(isAlive(machine.service("relay").pid)).toBe(false);

  await machine.json("up");
  expect((await machine.muster("wait", "--json")).json.status).toBe("cancelled");
});

/** Runs the relay, and a runner that loads `fault` first. */
async function startFaultyRunner(machine, fault) {
  const serve = machine.start(["serve", "--port", "0"]);
  await expect.poll(() => serve.stdout).toContain("The relay is at");
  const env = { NODE_OPTIONS: `--require ${machine.write(machine.path("fault.cjs"), fault)}` };
  const runner = machine.start(["runner"], { env });
  await expect.poll(() => runner.stdout).toContain("The runner is ready");
  return runner;
}

test("a task that cannot start for want of file descriptors fails, and the runner goes on", async () => {
  const machine = machineWith();
  const fault = `
    const fs = require("node:fs");
    const processes = require("node:child_process");
    const { spawn } = processes;
    processes.spawn = (command, args, options) => {
      const held = [];
      try {
        while (args.includes("touch starved")) held.push(fs.openSync("/dev/null"));
      } catch {}
      const child = spawn(command, args, options);
      for (const descriptor of held) fs.closeSync(descriptor);
      return child;
    };`;
  // The system-wide table must not be what runs out.
  const limit = `require("node:child_process").spawnSync(${JSON.stringify(which.sync("prlimit", { nothrow: true }) ?? "true")}, ["--nofile=256", "--pid=" + process.pid]);`;
  await startFaultyRunner(machine, limit + fault);

  const result = await machine.runPlan(
    [
      { id: "a", run: "touch starved" },
      { id: "b", run: "touch b" },
    ],
    "--concurrency",
    "1",
    "--no-gate",
  );

  expect(statuses(result)).toEqual({ a: "failed", b: "landed" });
  expect(result.json.tasks[0].reason).toContain("too many files are open");
});

test("a runner that crashes logs why and stops its processes, and the next one carries on", async () => {
  const machine = machineWith();
  const runner = await startFaultyRunner(machine, 'process.on("SIGUSR2", () => Promise.reject(new Error("A bug")));');
  const work = await startLongTask(machine);
  const processes = supervised(machine);

  runner.child.kill("SIGUSR2");

  expect(await runner.done).toMatchObject({ code: 1, stderr: expect.stringMatching(/A bug.*the runner has crashed/) });
  expect(processes.filter(isAlive)).toEqual([]);
  work.open();
  await machine.json("up");
  expect(statuses(await machine.muster("wait", "--json"))).toEqual({ a: "landed" });
});

test.runIf(isFullRun)("a task outlasts any number of orderly stops", async () => {
  const machine = machineWith();
  const work = await startLongTask(machine);

  for (let stops = 0; stops < 4; stops += 1) {
    await machine.json("down");
    rmSync(machine.path("work.reached"));
    await machine.json("up");
    await work.reached();
  }

  work.open();
  expect(statuses(await machine.muster("wait", "--json"))).toEqual({ a: "landed" });
});

describe.each(providers)("%s", (provider) => {
  const blows = {
    "its process is killed": async (machine) => process.kill(-supervised(machine)[0], "SIGKILL"),
    "the runner is killed": async (machine) => {
      await kill(machine, "runner");
      await machine.json("up");
    },
    "Muster is stopped and started": async (machine) => {
      expect(await machine.json("down")).toEqual({ stopped: ["runner", "relay"], unfinishedPlans: 1 });
      await machine.json("up");
    },
  };

  const tried = ["its process is killed", "the runner is killed", ...inFullRun("Muster is stopped and started")];

  test.runIf(isFullRun || provider === "claude").each(tried)(
    "carries on in the same conversation when %s",
    async (blow) => {
      const machine = machineWith();
      const model = (await installAgents(machine, [provider])).of("a");
      const run = machine.startPlan([{ id: "a", prompt: "Write two files" }], "--no-gate", "--wait");

      await model.create("first.txt", "words to remember\n");
      await eventually(async () => (await machine.task("a")).usage.inputTokens > 0);
      await eventually(() => hasSavedConversation(machine, "words to remember"));
      const [pid] = supervised(machine);
      await blows[blow](machine);
      await expect.poll(() => isAlive(pid)).toBe(false);

      await eventually(async () => (await model.hears()).includes("cut off"));
      const request = await model.sees();
      expect(request).toContain("words to remember");
      expect(request.match(/Write two files/g)).toHaveLength(1);
      await model.create("second.txt", "two\n");
      await model.finish("Write two files");

      const { code, json } = await run.done;
      expect(code).toBe(0);
      expect(json.usage.inputTokens).toBe(4000);
      expect(machine.git("ls-tree", "--name-only", "main")).toMatch(/first.txt\n.*\nsecond.txt/);
    },
  );
});

test("a runner that is killed during the gate leaves no process or temporary folder, and the work lands once", async () => {
  const machine = machineWith();
  const gate = checkpoint(machine, "gate");
  const command = `if [ -e a.txt ]; then echo $$ >> "$SCRATCH/gates"; ${gate.command}; fi`;
  const run = machine.startPlan([{ id: "a", run: "echo a > a.txt" }], "--gate", command, "--wait");

  await gate.reached();
  const firstGate = Number(machine.read(machine.path("gates")));
  const [runners, anothers] = [machine.service("runner").pid, process.pid].map((pid) =>
    machine.write(machine.path(`tmp/muster-passing-${pid}-abcdef/index`)),
  );
  const halfWritten = machine.write(`${machine.home}/processes/process-abcdef.json.12345`);
  await kill(machine, "runner");
  expect((await machine.muster("status")).stdout).toContain("The runner is not running");
  expect(isAlive(firstGate)).toBe(true);

  await machine.json("up");
  expect(isAlive(firstGate)).toBe(false);
  expect([runners, halfWritten, anothers].map(existsSync)).toEqual([false, false, true]);
  gate.open();
  expect((await run.done).code).toBe(0);
  expect(machine.subjects()).toEqual(["Run the task a", "Start"]);
  await machine.muster("down");
  expect(machine.git("worktree", "list").split("\n")).toHaveLength(1);
});

test.each(["prepared", "committed"])(
  "work lands once when the runner is killed with the target's move %s",
  async (stage) => {
    const machine = machineWith();
    const move = checkpoint(machine, "move");
    const hook = `#!/bin/sh\nif [ "$1" = ${stage} ] && grep -q ' refs/heads/main$'; then ${move.command}; fi\n`;
    machine.write(".git/hooks/reference-transaction", hook, { mode: 0o755 });
    const run = machine.startPlan([{ id: "a", run: "echo a > a.txt" }], "--wait");

    await move.reached();
    await kill(machine, "runner");
    move.open();
    await machine.json("up");

    const { json } = await run.done;
    expect(json.tasks).toMatchObject([{ status: "landed", commit: machine.git("rev-parse", "main") }]);
    expect(machine.subjects()).toEqual(["Run the task a", "Start"]);
    expect(machine.read("a.txt")).toBe("a\n");
    expect(machine.git("status", "--porcelain")).toBe("");
  },
);

test("a cancel ends processes that ignore SIGTERM or have left their group", async () => {
  const machine = machineWith();
  const stubborn = `trap '' TERM; echo $$ >> "$SCRATCH/pids"; while :; do sleep 1; done`;
  machine.write(machine.path("stubborn.sh"), stubborn);
  const detach = `child_process.spawn("sh", [process.env.SCRATCH + "/stubborn.sh"], { detached: true, stdio: "ignore" }).unref()`;
  const run = machine.startPlan([{ id: "a", run: `node -e '${detach}'; ${stubborn}` }]);

  const pids = await eventually(() => {
    const found = existsSync(machine.path("pids")) ? machine.read(machine.path("pids")).trim().split("\n") : [];
    return found.length === 2 && found.map(Number);
  });
  await machine.json("cancel");

  expect(statuses(await run.done)).toEqual({ a: "cancelled" });
  expect(pids.filter(isAlive)).toEqual([]);
});

test("run --detach succeeds when the relay goes just after it took the plan, so that nobody runs it twice", async () => {
  const machine = machineWith();
  await machine.json("up");
  // This is the look for uncommitted changes, which comes once the plan is stored.
  const kill = `mkdir "$SCRATCH/killed" && kill -9 ${machine.service("relay").pid}`;
  const wrapper = `case "$*" in *"--no-renames --untracked-files=no") ${kill};; esac; exec '${which.sync("git")}' "$@"`;
  rmSync(machine.path("bin/git"));
  machine.write(machine.path("bin/git"), `#!/bin/sh\n${wrapper}\n`, { mode: 0o755 });

  const { code, json, stderr } = await machine.runPlan([{ id: "a", run: "touch a" }], "--detach");
  expect(stderr).toContain(`${json.plan} has started, but cannot be shown.`);
  expect(stderr).not.toContain("Try again");
  expect(code).toBe(0);

  await machine.json("up");
  expect(await machine.json("wait", json.plan)).toMatchObject({ tasks: [{ id: "a", status: "landed" }] });
});
