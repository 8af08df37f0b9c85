import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { inFullRun } from "../support/full-run.ts";
import { checkpoint, eventually, statuses } from "../support/machine.ts";
import { shareServices } from "../support/shared-services.ts";

const shared = shareServices();

/** Starts one task, and resolves while its work is held at the gate. */
async function holdAtGate(machine, run = "echo new > a.txt && touch by-task") {
  const gate = checkpoint(machine, "gate");
  const command = `if [ -e by-task ]; then git rev-parse HEAD^{tree} >> "$SCRATCH/gated"; ${gate.command}; fi`;
  const plan = machine.startPlan([{ id: "a", run }], "--gate", command, "--wait");
  await gate.reached();
  return { done: plan.done, open: gate.open, gatedTrees: () => machine.read(machine.path("gated")).trim().split("\n") };
}

const stop = (machine) => eventually(async () => (await machine.requests())[0]);

describe("the target moves only to a tree that passed the gate", () => {
  test("of two changes that pass alone and fail together, the second does not land", async () => {
    const machine = shared.machineWith({ "check.sh": "! { [ -e a ] && [ -e b ]; }" });
    const result = await machine.runPlan([
      { id: "a", run: "touch a" },
      { id: "b", run: "touch b" },
    ]);

    expect(Object.values(statuses(result)).sort()).toEqual(["failed", "landed"]);
    expect(result.code).toBe(1);
    expect(machine.subjects()).toHaveLength(2);
  });

  test("a commit by the person during the gate means a new candidate and a new gate run", async () => {
    const machine = shared.machineWith();
    const { done, open, gatedTrees } = await holdAtGate(machine);
    machine.commit({ "mine.txt": "mine\n" });
    open();

    expect((await done).code).toBe(0);
    expect(machine.subjects()).toEqual(["Run the task a", "The person's commit", "Start"]);
    expect(gatedTrees()).toEqual([expect.any(String), machine.git("rev-parse", "main^{tree}")]);
  });

  test("a commit that the person drops during the gate stays dropped", async () => {
    const machine = shared.machineWith();
    machine.commit({ "regret.txt": "oops\n" });
    const { done, open } = await holdAtGate(machine);
    machine.git("reset", "--hard", "HEAD^");
    open();

    expect((await done).code).toBe(0);
    expect(machine.git("ls-tree", "--name-only", "main")).not.toContain("regret.txt");
    expect(machine.read("a.txt")).toBe("new\n");
  });

  test("a cancel during the gate lands nothing, and saves the work", async () => {
    const machine = shared.machineWith();
    const { done } = await holdAtGate(machine);
    const { tasks } = await machine.json("cancel");

    expect(statuses(await done)).toEqual({ a: "cancelled" });
    expect(machine.subjects()).toEqual(["Start"]);
    expect(machine.git("show", `${tasks[0].savedRef}:a.txt`)).toBe("new");
  });

  test("a task cannot change the gate by editing muster.yaml, even with the person's approval", async () => {
    const machine = shared.machineWith();
    const run = machine.startPlan(
      [{ id: "a", run: "echo 'gate: true' > muster.yaml; echo on purpose > broken" }],
      "--wait",
    );
    await machine.json("approve", (await stop(machine)).id);

    expect((await run.done).json.tasks).toMatchObject([
      { status: "failed", reason: expect.stringContaining("FAIL: on purpose") },
    ]);
    expect(machine.subjects()).toEqual(["Start"]);
  });

  test("an ignored file in the task's worktree cannot help it pass", async () => {
    const machine = shared.machineWith({ ".gitignore": "helper\n", "check.sh": "[ ! -e a ] || [ -e helper ]" });
    expect(statuses(await machine.runPlan([{ id: "a", run: "touch a helper" }]))).toEqual({ a: "failed" });
  });

  test("a gate that hangs is stopped at its timeout", async () => {
    const machine = shared.machineWith({ "muster.yaml": "gate: '[ ! -e a ] || sleep 600'\ntimeouts: { gate: 2s }\n" });
    const { json } = await machine.runPlan([{ id: "a", run: "touch a" }]);
    expect(json.tasks).toMatchObject([{ status: "failed", reason: expect.stringContaining("timed out after 2s") }]);
  });

  test("--no-gate lands what the gate would refuse, and says that there is none", async () => {
    const machine = shared.machineWith();
    const { code, stderr } = await machine.runPlan([{ id: "a", run: "touch broken" }], "--no-gate");

    expect(code).toBe(0);
    expect(stderr).toContain("with no gate");
    expect(existsSync(`${machine.repository}/broken`)).toBe(true);
  });

  test("a target that is already red shows while the first task still works, and a fix may land", async () => {
    const machine = shared.machineWith({ broken: "from the start" });
    const work = checkpoint(machine, "work");
    const run = machine.startPlan([{ id: "fix", run: `${work.command}; rm broken` }]);

    await expect.poll(() => run.stderr).toMatch(/main fails before any change[\s\S]*FAIL: from the start/);
    work.open();
    expect(statuses(await run.done)).toEqual({ fix: "landed" });
  });
});

describe("the person's checkout stays theirs", () => {
  test("work on other files lands around their edits, staged changes and stash", async () => {
    const machine = shared.machineWith({ "edited.txt": "1\n", "staged.txt": "1\n" });
    machine.write("edited.txt", "stashed\n");
    machine.git("stash");
    machine.write("edited.txt", "2\r\n");
    machine.write("staged.txt", "2\n");
    machine.git("add", "staged.txt");
    machine.write("untracked.txt", "3");
    const snapshot = () =>
      ["status --porcelain", "stash list", "config --local --list", "diff HEAD"].map((command) =>
        machine.git(...command.split(" ")),
      );
    const before = snapshot();

    const { code, stderr } = await machine.runPlan([{ id: "a", run: "echo new > a.txt" }]);
    expect(code).toBe(0);
    expect(stderr).toContain("will not see your uncommitted changes to edited.txt, staged.txt");
    expect(machine.read("a.txt")).toBe("new\n");
    expect(snapshot()).toEqual(before);
  });

  test.each([
    ["an edit", { "a.txt": "old\n" }],
    ...inFullRun(["an untracked file", {}], ["an ignored file", { ".gitignore": "a.txt\n" }]),
  ])("work that would overwrite %s waits as a request, and lands by itself once it is clear", async (_, files) => {
    const machine = shared.machineWith(files);
    machine.write("a.txt", "mine\n");

    const stuck = await machine.runPlan([{ id: "a", run: "echo new > a.txt && git add -f a.txt" }]);
    expect(stuck.code).toBe(3);
    expect(stuck.json.requests[0].title).toContain(
      'Cannot land "a": your uncommitted changes to a.txt would be overwritten',
    );
    expect(machine.read("a.txt")).toBe("mine\n");

    machine.git("stash", "--all");
    expect(statuses(await machine.muster("wait", "--json"))).toEqual({ a: "landed" });
    expect(machine.read("a.txt")).toBe("new\n");
  });

  test("the plan keeps its target when they switch branch", async () => {
    const machine = shared.machineWith();
    const { done, open } = await holdAtGate(machine);
    machine.git("switch", "--create", "feature");
    open();

    expect((await done).code).toBe(0);
    expect(machine.subjects("main")).toEqual(["Run the task a", "Start"]);
    expect(machine.subjects("feature")).toEqual(["Start"]);
    expect(machine.git("status", "--porcelain")).toBe("");
  });

  test("a landing waits out their rebase of the target", async () => {
    const machine = shared.machineWith();
    machine.commit({ "mine.txt": "mine\n" });
    const { done, open } = await holdAtGate(machine);
    machine.git("-c", "sequence.editor=sed -i.old s/^pick/edit/", "rebase", "--interactive", "HEAD^");
    open();

    expect((await stop(machine)).title).toContain("a rebase of main is under way");
    machine.git("commit", "--amend", "--message", "Reworded");
    machine.git("rebase", "--continue");
    expect((await done).code).toBe(0);
    expect(machine.subjects()).toEqual(["Run the task a", "Reworded", "Start"]);
  });

  test("a lock that is not Muster's is reported, and never deleted", async () => {
    const machine = shared.machineWith();
    const { open } = await holdAtGate(machine);
    const lock = machine.write(".git/index.lock");
    open();

    expect((await stop(machine)).title).toContain("index.lock exists");
    expect(existsSync(lock)).toBe(true);
    expect(machine.subjects()).toEqual(["Start"]);
  });

  test("a plan that starts in a linked worktree lands on the branch checked out there", async () => {
    const machine = shared.machineWith();
    const linked = machine.path("linked");
    machine.git("worktree", "add", "-b", "trunk", linked);
    const plan = machine.write(machine.path("plan.yaml"), { tasks: [{ id: "a", run: "echo new > a.txt" }] });

    expect((await machine.start(["run", plan], { cwd: linked }).done).code).toBe(0);
    expect(machine.read(`${linked}/a.txt`)).toBe("new\n");
    expect(machine.subjects("main")).toEqual(["Start"]);
  });

  test("an ignored file is safe in a checkout whose git folder is elsewhere", async () => {
    const machine = shared.machineWith({ ".gitignore": "a.txt\n" });
    machine.git("init", "--separate-git-dir", machine.path("git data"));
    machine.write("a.txt", "mine\n");
    machine.startPlan([{ id: "a", run: "echo new > a.txt && git add -f a.txt" }], "--wait");

    expect((await stop(machine)).title).toContain("changes to a.txt would be overwritten");
    expect(machine.read("a.txt")).toBe("mine\n");
  });
});
