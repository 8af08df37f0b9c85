import { readdirSync, renameSync } from "node:fs";
import { expect, test } from "vitest";
import { isFullRun } from "../support/full-run.ts";
import { machineWith, statuses } from "../support/machine.ts";

/** The repository has the submodule `lib`, which has the submodule `deep`. */
function machineWithSubmodules() {
  const machine = machineWith({ "muster.yaml": "gate: test -e lib/lib.txt && test -e lib/deep/deep.txt\n" });
  const git = (folder, ...args) => machine.git("-c", "protocol.file.allow=always", "-C", folder, ...args);

  for (const name of ["deep", "lib"]) {
    const remote = machine.path("remotes", name);
    machine.write(`${remote}/${name}.txt`, name);
    git(remote, "init", "--initial-branch=main");
    if (name === "lib") git(remote, "submodule", "add", "../deep", "deep");
    git(remote, "add", ".");
    git(remote, "commit", "--message", name);
  }
  git(".", "submodule", "add", machine.path("remotes/lib"), "lib");
  git(".", "submodule", "update", "--init", "--recursive");
  git(".", "commit", "--message", "Add lib");
  return machine;
}

const commitInside = "cd lib && echo new > new.txt && git add . && git commit -m Inside";

test("submodules are populated without their remotes, and clean ones keep no workspace", async () => {
  const machine = machineWithSubmodules();
  renameSync(machine.path("remotes"), machine.path("offline"));
  const config = machine.read(".git/config");

  expect(statuses(await machine.runPlan([{ id: "a", run: "cp lib/deep/deep.txt a" }]))).toEqual({ a: "landed" });
  expect(readdirSync(`${machine.home}/worktrees`)).toEqual([]);
  expect(machine.read(".git/config")).toBe(config);
  expect(machine.git("status", "--porcelain")).toBe("");
});

test.runIf(isFullRun)("a submodule that the person never checked out comes from its remote", async () => {
  const machine = machineWithSubmodules();
  machine.git("submodule", "deinit", "--force", "lib");
  renameSync(`${machine.repository}/.git/modules`, machine.path("gone"));
  machine.git("config", "--global", "protocol.file.allow", "always");

  expect(statuses(await machine.runPlan([{ id: "a", run: "cp lib/deep/deep.txt a" }]))).toEqual({ a: "landed" });
  expect(readdirSync(`${machine.home}/worktrees`)).toEqual([]);
});

test("an edit inside a submodule is refused by name, and its folder is kept", async () => {
  const machine = machineWithSubmodules();
  const [task] = (await machine.runPlan([{ id: "a", run: "echo edit > lib/deep/deep.txt" }])).json.tasks;

  expect(task).toMatchObject({ status: "failed", reason: expect.stringContaining("lib/deep/deep.txt") });
  expect(machine.read(`${task.keptBecause.split("It is at ")[1]}/lib/deep/deep.txt`)).toBe("edit\n");
});

test.runIf(isFullRun)(
  "a pointer to a commit that was never pushed does not land, and the commit is saved",
  async () => {
    const machine = machineWithSubmodules();
    const [task] = (await machine.runPlan([{ id: "a", run: commitInside }])).json.tasks;
    machine.git("-C", "lib", "gc", "--prune=now");

    expect(task).toMatchObject({ status: "failed", reason: expect.stringContaining("on no branch of its remote") });
    expect(machine.git("-C", "lib", "show", `${machine.git("rev-parse", `${task.savedRef}:lib`)}:new.txt`)).toBe("new");
    expect(readdirSync(`${machine.home}/worktrees`)).toEqual([]);
  },
);

test.runIf(isFullRun)(
  "a pointer to a pushed commit is tested and lands, and a task that rebases past it does not undo it",
  async () => {
    const machine = machineWithSubmodules();
    const bumped = "git log --format=%s main | grep -q bump";
    const tasks = [
      { id: "bump", run: `${commitInside} && git push origin HEAD:refs/heads/topic && touch ../bumped` },
      { id: "late", run: `until ${bumped}; do sleep 0.05; done; git rebase main && touch late` },
    ];
    const result = await machine.runPlan(tasks, "--gate", "[ ! -e bumped ] || [ -e lib/new.txt ]");

    expect(statuses(result)).toEqual({ bump: "landed", late: "landed" });
    expect(machine.git("rev-parse", "main:lib")).toBe(
      machine.git("-C", machine.path("remotes/lib"), "rev-parse", "topic"),
    );
    expect(readdirSync(`${machine.home}/worktrees`)).toEqual([]);
  },
);
