import { expect, test } from "vitest";
import { isFullRun } from "../support/full-run.ts";
import { checkpoint, machineWith, statuses } from "../support/machine.ts";
import { shareServices } from "../support/shared-services.ts";

const shared = shareServices();

test("tasks that change one line all land, each run again on the new target", async () => {
  const machine = shared.machineWith({ "list.txt": "start\n" });
  const together =
    'touch "$SCRATCH/$MUSTER_TASK"; until [ -e "$SCRATCH/a" -a -e "$SCRATCH/b" -a -e "$SCRATCH/c" ]; do sleep 0.05; done';
  const result = await machine.runPlan(
    ["a", "b", "c"].map((id) => ({ id, run: `${together}; echo ${id} >> list.txt` })),
  );

  expect(result.code).toBe(0);
  expect(machine.read("list.txt").trim().split("\n").sort()).toEqual(["a", "b", "c", "start"]);
  expect(result.json.tasks.map(({ returns }) => returns).sort()).toEqual([0, 1, 1]);
});

test("a failure cancels its dependants with the reason, and a retry revives them", async () => {
  const machine = shared.machineWith();
  const failed = await machine.runPlan([
    { id: "a", run: 'cp "$SCRATCH/source" a.txt' },
    { id: "b", needs: "a", run: "cp a.txt b.txt" },
    { id: "other", run: "touch other" },
  ]);
  expect(failed.code).toBe(1);
  expect(statuses(failed)).toEqual({ a: "failed", b: "cancelled", other: "landed" });
  expect(failed.json.tasks[1].reason).toContain('It depends on "a", which failed');

  machine.write(machine.path("source"), "there now");
  const retried = await machine.muster("retry", "a", "--json");
  expect(retried.json.plan).toBe(failed.json.plan);
  expect(retried.code).toBe(0);
  expect(machine.read("b.txt")).toBe("there now");
  expect((await machine.muster("retry")).code).toBe(2);
});

test("no more tasks run at once than the plan's concurrency", async () => {
  const machine = shared.machineWith();
  const alone = 'mkdir "$SCRATCH/running" && sleep 0.3 && rm -r "$SCRATCH/running"';
  const result = await machine.runPlan({ concurrency: 1, tasks: ["a", "b", "c"].map((id) => ({ id, run: alone })) });
  expect(statuses(result)).toEqual({ a: "done", b: "done", c: "done" });
});

test("one task can be cancelled while the rest go on", async () => {
  const machine = shared.machineWith();
  const work = checkpoint(machine, "work");
  const run = machine.startPlan(["a", "b"].map((id) => ({ id, run: `touch ${id}; ${work.command}` })));
  await work.reached();

  expect((await machine.muster("cancel", "bb")).stderr).toContain('Did you mean "b"?');
  await machine.json("cancel", "b");
  work.open();
  expect(statuses(await run.done)).toEqual({ a: "landed", b: "cancelled" });
});

test.runIf(isFullRun)("two plans with the same task ids share a target without colliding", async () => {
  const machine = shared.machineWith();
  const runs = ["one", "two"].map((file) => machine.startPlan([{ id: "a", run: `touch ${file}` }]));
  const results = await Promise.all(runs.map(({ done }) => done));

  expect(results.map(statuses)).toEqual([{ a: "landed" }, { a: "landed" }]);
  expect(machine.subjects()).toHaveLength(3);
  expect((await machine.json("status", "--all")).plans).toHaveLength(2);
});

test.runIf(isFullRun)("a plan in another project is seen only there", async () => {
  const machine = machineWith();
  await machine.json("up");
  await machine.json("projects", "add", "side");

  expect((await machine.runPlan([{ id: "a", run: "touch a" }], "--project", "side")).code).toBe(0);
  expect((await machine.json("status")).plans).toEqual([]);
  expect((await machine.json("status", "--project", "side")).plans).toHaveLength(1);
});

test.runIf(isFullRun)("files as people type them give the clean file's result", async () => {
  const machine = shared.machineWith({
    "muster.yaml": "\ufeff# mine\r\n\r\ngate: true\r\nland:\r\n  strategy: Squash\r\n",
  });
  const plan =
    "\ufefftasks:\r\n  - id: 1.10\r\n    run: |\r\n      touch a\r\n      touch b\r\n  # then\r\n  - { id: 2, needs: 1.10, run: mv b c, timeout: 5 min }\r\n";
  machine.write(machine.path("plan.YML"), plan);

  expect(statuses(await machine.muster("run", "../plan.YML", "--json"))).toEqual({ "1.10": "landed", 2: "landed" });
  expect(machine.git("ls-tree", "--name-only", "main").split("\n")).toEqual(["a", "c", "check.sh", "muster.yaml"]);
});
