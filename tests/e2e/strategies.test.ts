import { expect, test } from "vitest";
import { inFullRun, isFullRun } from "../support/full-run.ts";
import { checkpoint, machineWith } from "../support/machine.ts";
import { queueInOrder } from "../support/queue.ts";
import { shareServices } from "../support/shared-services.ts";

const shared = shareServices();

const twoCommits = `echo 1 > one && git add . && git commit -qm "First half" --author "Ann <ann@example.com>"
echo 2 > two && git add . && git commit -qm "Second half" --author "Bob <bob@example.com>"`;

const withStrategy = (strategy, files = {}) =>
  machineWith({ "muster.yaml": `gate: sh check.sh\nland: { strategy: ${strategy} }\n`, ...files });

async function landBehindAnother(strategy) {
  const machine = withStrategy(strategy);
  const tasks = [
    { id: "other", run: "touch other" },
    { id: "a", run: twoCommits, message: "Both halves" },
  ];
  expect((await (await queueInOrder(machine, tasks)).done).code).toBe(0);
  expect(machine.git("status", "--porcelain") + machine.read("two")).toBe("2\n");
  expect(machine.git("branch", "--format=%(refname:short)")).toBe("main");

  const log = (format, ...range) => machine.git("log", `--format=${format}`, ...range).split("\n");
  return { machine, log };
}

const taskTrailer = "%(trailers:key=Muster-Task,valueonly,separator=%x2C)";

test("squash makes one commit, which keeps every author", async () => {
  const { log } = await landBehindAnother("squash");
  expect(log(`%s|%an|${taskTrailer}|%(trailers:key=Co-authored-by,valueonly,separator=%x2C)`, "-1")).toEqual([
    "Both halves|Ann|a|Bob <bob@example.com>",
  ]);
});

test("squash keeps a sign-off where git reads it", async () => {
  const machine = shared.machineWith();
  await machine.runPlan([{ id: "a", run: "touch a && git add a && git commit --signoff -m Subject -m Body" }]);
  expect(machine.git("log", "-1", "--format=%(trailers:keyonly,separator=%x2C)")).toBe(
    "Signed-off-by,Muster-Plan,Muster-Task,Muster-Agent",
  );
});

test("rebase replays each commit with its author, and names the task and agent on each", async () => {
  const { machine, log } = await landBehindAnother("rebase");
  expect(log(`%s|%an|${taskTrailer}`, "-3")).toEqual([
    "Second half|Bob|a",
    "First half|Ann|a",
    "Run the task other|Test Person|other",
  ]);
  expect(machine.git("log", "-1", "--format=%B")).toContain("Muster-Agent: a (command)");
  expect(machine.git("log", "--merges")).toBe("");
});

test("merge keeps the commits as they are, under a merge that names the task", async () => {
  const { log } = await landBehindAnother("merge");
  expect(log(`%s|${taskTrailer}`, "--first-parent", "-2")).toEqual(["Both halves|a", "Run the task other|other"]);
  expect(log("%s|%an", "main^2", "-3")).toEqual(["Second half|Bob", "First half|Ann", "Start|Test Person"]);
});

test.runIf(isFullRun)(
  "rebase lands work whose conflict was resolved in a merge as one commit, with the resolution",
  async () => {
    const machine = withStrategy("rebase", { shared: "start\n" });
    const work = checkpoint(machine, "work");
    const resolve = "git merge main; echo both > shared; git commit -qam Merge";
    const run = machine.startPlan([
      { id: "a", run: `echo mine > shared; git commit -qam Mine; ${work.command}; ${resolve}` },
    ]);
    await work.reached();
    machine.commit({ shared: "theirs\n" });
    work.open();

    expect((await run.done).code).toBe(0);
    expect(machine.read("shared")).toBe("both\n");
    expect(machine.subjects()).toEqual(["Mine", "The person's commit", "Start"]);
  },
);

test.each(["squash", ...inFullRun("rebase", "merge")])(
  "%s does not bring back a dropped commit that the work had merged",
  async (strategy) => {
    const machine = withStrategy(strategy);
    const [before, after] = ["before", "after"].map((name) => checkpoint(machine, name));
    const run = machine.startPlan([
      {
        id: "a",
        run: `touch a; git add a; git commit -qm Mine; ${before.command}; git merge --no-edit main; ${after.command}`,
      },
    ]);
    await before.reached();
    machine.commit({ secret: "oops" }, "Leak");
    before.open();
    await after.reached();
    machine.git("reset", "--hard", "HEAD^");
    after.open();

    expect((await run.done).code).toBe(0);
    expect(machine.git("ls-tree", "--name-only", "main").split("\n")).toEqual(["a", "check.sh", "muster.yaml"]);
    expect(machine.subjects()).not.toContain("Leak");
  },
);
