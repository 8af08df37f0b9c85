import { describe, expect, test } from "vitest";
import { inFullRun, isFullRun } from "../support/full-run.ts";
import { statuses } from "../support/machine.ts";
import { shareServices } from "../support/shared-services.ts";

const shared = shareServices();

function branchWith(machine, name, ...commits) {
  machine.git("switch", "--quiet", "--create", name, "main");
  for (const [message, files] of commits) {
    machine.commit(files, message);
    machine.git("commit", "--quiet", "--amend", "--no-edit", "--author", "Ada <ada@example.com>");
  }
  machine.git("switch", "--quiet", "main");
  return machine.git("rev-parse", name);
}

describe("muster land", () => {
  test("lands the commit that the branch had, from its own worktree, and leaves the branch alone", async () => {
    const machine = shared.machineWith();
    branchWith(machine, "fix/Login", ["Fix the login\n\nIt hung.", { a: "a" }], ["Test it", { b: "b" }]);
    const cwd = machine.path("own");
    machine.git("worktree", "add", "--quiet", cwd, "fix/Login");

    await machine.json("queue", "pause");
    expect(await machine.start(["land", "fix/Login", "--detach"], { cwd }).done).toMatchObject({ code: 0 });
    machine.git("-C", cwd, "rm", "--quiet", "b");
    machine.git("-C", cwd, "commit", "--quiet", "--message", "Later");
    await machine.json("queue", "resume");

    expect(statuses(await machine.muster("wait", "--json"))).toEqual({ "land-fix-login": "landed" });
    expect((await machine.task("land-fix-login")).title).toBe("Fix the login");
    expect(machine.git("log", "-1", "--format=%an%n%B")).toMatch(
      /^Ada\nFix the login\n\nIt hung.\n\n\* Test it\n\nMuster-/,
    );
    expect(machine.read("b")).toBe("b");
    expect(machine.subjects("fix/Login")).toEqual(["Later", "Test it", "Fix the login", "Start"]);
  });

  test.runIf(isFullRun)("says what to do about a conflict, a failed gate and a wrong name", async () => {
    const machine = shared.machineWith();
    const tip = branchWith(machine, "clash", ["Mine", { a: "mine" }]);
    branchWith(machine, "bad", ["Break it", { broken: "the parser" }]);
    machine.commit({ a: "theirs" });

    for (const [branch, why] of [
      ["clash", "conflicts with main in a."],
      ["bad", "FAIL: the parser"],
    ]) {
      const { code, stdout } = await machine.muster("land", branch);
      expect(code).toBe(1);
      expect(stdout).toContain(why);
      expect(stdout).toContain(`git rebase main ${branch}`);
    }
    for (const branch of ["clsah", "main"]) expect(await machine.muster("land", branch)).toMatchObject({ code: 2 });
    expect(machine.git("rev-parse", "clash")).toBe(tip);
    expect(machine.subjects()).toHaveLength(2);
  });
});

describe("muster revert", () => {
  test.for(["squash", ...inFullRun("rebase", "merge")])(
    "undoes all of a %s, once, and keeps later work",
    async (strategy) => {
      const machine = shared.machineWith({ "muster.yaml": `gate: sh check.sh\nland: { strategy: ${strategy} }\n` });
      branchWith(machine, "two", ["Add a", { a: "a\n" }], ["Add b", { b: "b\n" }]);
      await machine.json("land", "two");
      machine.commit({ later: "later" });
      expect((await machine.json("diff", "land-two")).diff).toMatch(/\+a\n.*\+b$/s);

      expect(statuses(await machine.muster("revert", "land-two", "--json"))).toEqual({ "revert-land-two": "landed" });
      expect(machine.git("ls-tree", "--name-only", "main").split("\n")).toEqual(["check.sh", "later", "muster.yaml"]);
      expect(machine.subjects()[0]).toMatch(/^Revert "Add/);
      expect((await machine.muster("revert", "land-two")).stderr).toContain("already gone");
    },
  );

  test("refuses when later work is in the way, and offers a commit to resolve by hand", async () => {
    const machine = shared.machineWith({ a: "old\n" });
    await machine.runPlan([{ id: "edit", run: "echo new > a" }]);
    machine.commit({ a: "newer\n" });

    const { code, stderr } = await machine.muster("revert", "edit");
    expect(code).toBe(2);
    expect(stderr).toContain("conflicts with that in a.");
    expect(machine.git("show", `${/cherry-pick (\w+)/.exec(stderr)[1]}:a`)).toBe("old");
  });
});
