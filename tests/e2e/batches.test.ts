import { expect, test } from "vitest";
import { isFullRun } from "../support/full-run.ts";
import { checkpoint, eventually, machineWith, statuses } from "../support/machine.ts";
import { countedGate, gateRuns, queueInOrder } from "../support/queue.ts";
import { shareServices } from "../support/shared-services.ts";

const shared = shareServices();

const adding = (ids) => [...ids].map((id) => ({ id, run: `touch ${id}.txt` }));
const landed = (ids) => Object.fromEntries([...ids].map((id) => [id, "landed"]));

test("waiting submissions land under one gate run, each as its own commit, and the gate is told the base", async () => {
  const machine = shared.machineWith({
    "check.sh": countedGate('git diff --name-only "$MUSTER_BASE" > "$SCRATCH/changed"'),
  });
  const result = await (await queueInOrder(machine, adding("abcde"))).done;

  expect(statuses(result)).toEqual(landed("abcde"));
  expect(gateRuns(machine)).toEqual(["", "a b c d e"]);
  expect(machine.read(machine.path("changed")).trim().split("\n")).toHaveLength(5);
  expect(machine.git("log", "--reverse", "--format=%H", "main~5..main").split("\n")).toEqual(
    result.json.tasks.map(({ commit }) => commit),
  );

  // The next plan finds a target that is known to be green.
  await machine.runPlan([{ id: "nothing", run: "true" }]);
  expect(gateRuns(machine)).toHaveLength(2);
});

test("a culprit is found by halving, retried, and given its own failure, while the innocent land", async () => {
  const machine = shared.machineWith({
    "check.sh": countedGate("if [ -e c.txt ]; then echo saw $(ls *.txt); exit 1; fi"),
  });
  const result = await (await queueInOrder(machine, adding("abcdef"))).done;

  expect(statuses(result)).toEqual({ ...landed("abdef"), c: "failed" });
  expect(gateRuns(machine)).toEqual(["", "a b c d e f", "a b c", "a", "a b", "a b c", "a b d e f"]);
  expect(result.json.tasks[2].reason).toContain("saw a.txt b.txt c.txt\n");
});

test("a flaky gate is tried once more, blames nobody, and is recorded", async () => {
  const machine = shared.machineWith({ "check.sh": '[ ! -e a.txt ] || ! mkdir "$SCRATCH/flaked"' });
  const result = await machine.runPlan(adding("a"));

  expect(statuses(result)).toEqual(landed("a"));
  expect(result.stderr).toContain("the gate is flaky");
});

test.runIf(isFullRun)(
  "a conflict within a batch costs no gate run, and counts only if the other side lands",
  async () => {
    const machine = shared.machineWith({ "check.sh": countedGate("! grep -qs bad shared") });
    const tasks = [
      { id: "a", run: "touch a.txt; echo bad > shared" },
      { id: "b", run: "touch b.txt; echo good > shared" },
      { id: "c", run: "touch c.txt" },
    ];
    const result = await (await queueInOrder(machine, tasks)).done;

    expect(result.json.tasks).toMatchObject([
      { status: "failed" },
      { status: "landed", returns: 0 },
      { status: "landed" },
    ]);
    expect(gateRuns(machine)).toEqual(["", "a c", "a", "a", "b c"]);
  },
);

test.runIf(isFullRun)("the rest of a batch lands around one submission that meets the person's file", async () => {
  const machine = shared.machineWith({ "check.sh": countedGate("") });
  machine.write("b.txt", "mine");
  const run = await queueInOrder(machine, adding("abc"));

  await eventually(async () => (await machine.task("c")).status === "landed");
  expect(await machine.requests()).toMatchObject([{ taskId: "b", title: expect.stringContaining("b.txt") }]);
  machine.git("stash", "--include-untracked");
  expect(statuses(await run.done)).toEqual(landed("abc"));
  expect(gateRuns(machine)).toEqual(["", "a b c", "a c"]);
});

test("a cancel during a batch's gate keeps that work out, and the rest lands", async () => {
  const machine = shared.machineWith();
  const gate = checkpoint(machine, "gate");
  const run = await queueInOrder(machine, adding("abc"), "--gate", `if [ -e b.txt ]; then ${gate.command}; fi`);
  await gate.reached();
  await machine.json("cancel", "b");

  expect(statuses(await run.done)).toEqual({ ...landed("ac"), b: "cancelled" });
  expect(machine.git("ls-tree", "--name-only", "main")).not.toContain("b.txt");
});

test("only the pinned commit lands, whatever becomes of its branch", async () => {
  const machine = shared.machineWith();
  const gate = checkpoint(machine, "gate");
  const run = machine.startPlan(adding("a"), "--gate", `if [ -e a.txt ]; then ${gate.command}; fi`);
  await gate.reached();

  const workspace = /^worktree (.*)\nHEAD \w+\nbranch refs\/heads\/agent\/a$/m.exec(
    machine.git("worktree", "list", "--porcelain"),
  )[1];
  machine.write(`${workspace}/late.txt`);
  machine.git("-C", workspace, "add", ".");
  machine.git("-C", workspace, "commit", "--message", "Too late");
  gate.open();

  expect((await run.done).code).toBe(0);
  expect(machine.git("show", "--format=", "--name-only", "main")).toBe("a.txt");
  expect(machine.subjects("agent/a")[0]).toBe("Too late");
});

test.runIf(isFullRun)("a target that turns red blames nobody, and its work lands once a fix has", async () => {
  const machine = shared.machineWith();
  const work = checkpoint(machine, "work");
  const run = machine.startPlan([{ id: "a", run: `${work.command}; touch a.txt` }]);
  await work.reached();
  machine.commit({ broken: "by the person" });
  work.open();

  const stuck = await run.done;
  expect(stuck.code).toBe(3);
  expect(stuck.json.requests).toMatchObject([{ title: expect.stringContaining("main fails without this work too") }]);

  expect(statuses(await machine.runPlan([{ id: "fix", run: "rm broken" }]))).toEqual({ fix: "landed" });
  expect(statuses(await machine.muster("wait", stuck.json.plan, "--json"))).toEqual(landed("a"));
});

test("a setup that fails for the network's sake blames nobody", async () => {
  const machine = shared.machineWith({ "muster.yaml": 'setup: test ! -e "$SCRATCH/offline"\ngate: sh check.sh\n' });
  const work = checkpoint(machine, "work");
  const run = machine.startPlan([{ id: "a", run: `${work.command}; touch a.txt` }], "--wait");
  await work.reached();
  await expect.poll(() => run.stderr).toContain("main passes its own checks");
  machine.write(machine.path("offline"));
  work.open();

  expect((await eventually(async () => (await machine.requests())[0])).title).toMatch(/The setup .* nobody is blamed/);
});

test.runIf(isFullRun)("a machine runs no more gates at once than its config allows", async () => {
  const machine = machineWith();
  machine.write(`${machine.home}/config.yaml`, "gates: 1\n");
  const other = machine.path("other");
  machine.git("clone", "--quiet", ".", other);
  const gate = checkpoint(machine, "gate");
  const plan = machine.write(machine.path("plan.yaml"), { tasks: adding("a") });

  const first = machine.start(["run", plan, "--gate", gate.command]);
  await gate.reached();
  const second = machine.start(["run", plan], { cwd: other });
  await expect
    .poll(async () => (await machine.start(["logs"], { cwd: other }).done).stdout)
    .toContain("Waiting for the gate of another repository");

  gate.open();
  expect([(await first.done).code, (await second.done).code]).toEqual([0, 0]);
});
