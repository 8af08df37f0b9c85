import { existsSync, readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { installAgents, providers } from "../support/agents.ts";
import { checkpoint, eventually, isAlive, machineWith, statuses } from "../support/machine.ts";
import { createDatabase, describeWithPostgres } from "../support/postgres.ts";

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
  test("kill -9 of the relay disturbs no agent, and after `muster up` the plan finishes", async () => {
    const machine = await killRelayMidPlan({ MUSTER_DATABASE_URL: await createDatabase() });
    expect(existsSync(`${machine.home}/muster.db`)).toBe(false);
  });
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

  test.each(Object.keys(blows))("carries on in the same conversation when %s", async (blow) => {
    const machine = machineWith();
    const model = (await installAgents(machine, [provider])).of("a");
    const run = machine.startPlan([{ id: "a", prompt: "Write two files" }], "--no-gate", "--wait");

    await model.create("first.txt", "words to remember\n");
    await eventually(async () => (await machine.task("a")).usage.inputTokens > 0);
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
  });
});

test("a runner that is killed during the gate leaves no process, and the work lands once", async () => {
  const machine = machineWith();
  const gate = checkpoint(machine, "gate");
  const command = `if [ -e a.txt ]; then echo $$ >> "$SCRATCH/gates"; ${gate.command}; fi`;
  const run = machine.startPlan([{ id: "a", run: "echo a > a.txt" }], "--gate", command, "--wait");

  await gate.reached();
  const firstGate = Number(machine.read(machine.path("gates")));
  await kill(machine, "runner");
  expect((await machine.muster("status")).stdout).toContain("The runner is not running");
  expect(isAlive(firstGate)).toBe(true);

  await machine.json("up");
  expect(isAlive(firstGate)).toBe(false);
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
