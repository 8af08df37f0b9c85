import { existsSync, readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { isFullRun } from "../support/full-run.ts";
import { checkpoint, machineWith, statuses } from "../support/machine.ts";
import { shareServices } from "../support/shared-services.ts";

const shared = shareServices();

test("setup runs for the task and for the gate, and what it leaves is never committed", async () => {
  const machine = shared.machineWith({ "muster.yaml": "setup: echo ok > installed\ngate: test -e installed\n" });
  const result = await machine.runPlan([
    { id: "changes", run: "cp installed copy.txt" },
    { id: "idle", run: "test -e installed" },
  ]);

  expect(statuses(result)).toEqual({ changes: "landed", idle: "done" });
  expect(machine.git("show", "--format=", "--name-only", "main")).toBe("copy.txt");
});

test("a setup that fails stops the task with its output, and a retry can replace it", async () => {
  const machine = shared.machineWith({ "muster.yaml": "setup: echo no such package; exit 7\ngate: sh check.sh\n" });
  const { json } = await machine.runPlan([{ id: "a", run: "touch a" }]);
  expect(json.tasks[0].reason).toMatch(/The setup .* exited with code 7\.\n\nno such package/);
  expect(machine.git("branch", "--format=%(refname:short)")).toBe("main");

  machine.commit({ "muster.yaml": "setup: echo fixed\ngate: sh check.sh\n" });
  expect((await machine.muster("retry")).stdout).toContain("The plan keeps the setup that it started with");
  expect(statuses(await machine.muster("retry", "--setup", "echo fixed", "--json"))).toEqual({ a: "landed" });
});

test("commits, staged, unstaged and untracked work of a failed task all survive git gc", async () => {
  const machine = machineWith();
  const work = [
    "git switch --detach && echo 1 > committed && git add . && git commit -m Mine",
    "echo 2 > staged && git add staged && echo 3 > staged",
    "echo 4 > untracked",
    "exit 1",
  ];
  const { json } = await machine.runPlan([{ id: "a", run: work.join("\n") }]);
  machine.git("gc", "--prune=now");

  const { savedRef } = json.tasks[0];
  expect(["committed", "staged", "untracked"].map((file) => machine.git("show", `${savedRef}:${file}`))).toEqual([
    "1",
    "3",
    "4",
  ]);
  expect(machine.git("show", `${savedRef.replace(/work$/, "index")}:staged`)).toBe("2");
  expect(readdirSync(`${machine.home}/worktrees`)).toEqual([]);
});

test("clearing a workspace away leaves alone what a link in it points to", async () => {
  const machine = machineWith();
  const precious = machine.write(machine.path("outside/precious.txt"), "keep");
  await machine.runPlan([{ id: "a", run: 'ln -s "$SCRATCH/outside" link; exit 1' }]);

  expect(readdirSync(`${machine.home}/worktrees`)).toEqual([]);
  expect(machine.read(precious)).toBe("keep");
});

test("a workspace that holds a repository of its own is kept, and the person is told where", async () => {
  const machine = shared.machineWith();
  const { json } = await machine.runPlan([
    { id: "a", run: "git init -q inner && cd inner && touch f && git add f && git commit -m f" },
  ]);

  expect(json.tasks[0].reason).toContain("inner is a git repository of its own");
  expect(existsSync(`${json.tasks[0].keptBecause.split("It is at ")[1]}/inner/f`)).toBe(true);
});

test("a commit hook's refusal is the task's reason", async () => {
  const machine = shared.machineWith();
  machine.write(".git/hooks/pre-commit", "#!/bin/sh\necho 'lint says no'; exit 1\n", { mode: 0o755 });
  const { json } = await machine.runPlan([{ id: "a", run: "touch a" }]);

  expect(json.tasks).toMatchObject([{ status: "failed", reason: expect.stringContaining("lint says no") }]);
});

test("a task has the environment of the shell that ran the plan, less tokens and paths into the checkout", async () => {
  const machine = machineWith();
  await machine.start(["up"], { env: { FROM_UP: "1" } }).done;
  const { url, token } = machine.service("relay");
  const work = checkpoint(machine, "work");
  const plan = machine.write(machine.path("plan.yaml"), {
    inputs: { area: { default: "$(touch pwned); 'x'" } },
    tasks: [{ id: "a", run: `env > "$SCRATCH/env"; ${work.command}` }],
  });

  const env = { SECRET: "hunter2-hunter2", CLAUDECODE: "1", MUSTER_URL: url, MUSTER_TOKEN: token };
  const run = machine.start(["run", plan], { env: { ...env, PATH: `${machine.repository}/bin:${machine.env.PATH}` } });
  await work.reached();
  const seen = machine.read(machine.path("env")).split("\n");
  expect(seen).toEqual(
    expect.arrayContaining([
      "SECRET=hunter2-hunter2",
      `PATH=${machine.env.PATH}`,
      "MUSTER_INPUT_AREA=$(touch pwned); 'x'",
    ]),
  );
  expect(seen.filter((line) => /^(FROM_UP|CLAUDECODE|MUSTER_TOKEN)=/.test(line))).toEqual([]);

  work.open();
  expect((await run.done).code).toBe(0);
  expect(readdirSync(`${machine.home}/environments`)).toEqual([]);
  for (const file of ["muster.db", "muster.db-wal"])
    expect(machine.read(`${machine.home}/${file}`)).not.toContain("hunter2");
});

test.runIf(isFullRun)("twenty tasks that start at once all land, while the person keeps committing", async () => {
  const machine = shared.machineWith();
  machine.git("switch", "--create", "feature");
  const tasks = Array.from({ length: 20 }, (_, index) => ({ id: `t${index}`, run: `touch t${index}` }));
  const run = machine.startPlan({ concurrency: 20, tasks }, "--target", "main");

  for (let index = 0; run.child.exitCode === null; index += 1) {
    machine.commit({ "mine.txt": `${index}` });
    await machine.muster("status");
  }
  expect(Object.values(statuses(await run.done))).toEqual(tasks.map(() => "landed"));
  expect(machine.subjects("main")).toHaveLength(21);
});
