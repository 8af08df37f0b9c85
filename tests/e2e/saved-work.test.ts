import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { isFullRun } from "../support/full-run.ts";
import { checkpoint } from "../support/machine.ts";
import { shareServices } from "../support/shared-services.ts";

const shared = shareServices();

const refsOf = (machine) => machine.git("for-each-ref", "--format=%(refname)").split("\n");

test("shows a task's work live, queued and saved, and rescues it onto a new branch", async () => {
  const machine = shared.machineWith({ "muster.yaml": "gate: sh check.sh\nsetup: touch by-setup\n", old: "old\n" });
  const pause = checkpoint(machine, "working");
  await machine.json("queue", "pause");
  await machine.runPlan([{ id: "docs", run: `echo edit > old; echo new > new; ${pause.command}` }], "--detach");
  await pause.reached();
  machine.commit({ later: "later" });

  const [workspace] = (await machine.json("workspaces")).workspaces;
  expect(workspace).toMatchObject({ task: "docs", kept: "in use", sizeBytes: expect.toSatisfy((size) => size > 0) });
  const index = machine.git("-C", workspace.folder, "rev-parse", "--path-format=absolute", "--git-path", "index");
  const before = readFileSync(index);
  const live = await machine.json("diff", "docs");
  expect(live).toMatchObject({ source: "live", diff: expect.stringMatching(/2 files changed.*\+new.*\+edit/s) });
  expect(readFileSync(index)).toEqual(before);
  expect(await machine.muster("gc", "--discard", workspace.id)).toMatchObject({ code: 2 });

  pause.open();
  await expect.poll(() => machine.json("diff", "docs")).toMatchObject({ source: "queued", diff: live.diff });
  await machine.json("cancel");
  expect(await machine.json("diff", "docs")).toMatchObject({ source: "saved", diff: live.diff });
  expect((await machine.muster("rescue")).stdout).toContain(`refs/muster/saved/${workspace.id}/work`);

  machine.git("branch", "rescue-docs");
  expect(await machine.muster("rescue", "docs", "--branch", "rescue-docs")).toMatchObject({ code: 2 });
  expect(await machine.json("rescue", "docs")).toMatchObject({ branch: "rescue-docs-2" });
  expect(machine.git("show", "rescue-docs-2:new")).toBe("new");
  expect(machine.git("rev-parse", "rescue-docs")).toBe(machine.git("rev-parse", "main"));
});

test("gc drops what has landed, and other work only when it is named", async () => {
  const machine = shared.machineWith();
  await machine.runPlan([
    { id: "good", run: "touch good" },
    { id: "lost", run: "touch lost; git add lost; git commit -qm Lost; exit 1" },
  ]);
  machine.git("branch", "agent/good");
  const before = refsOf(machine);

  // A landing that was dropped from the target has its last copy under Muster's ref.
  const landed = machine.git("rev-parse", "main");
  machine.git("reset", "--quiet", "--hard", "main~");
  expect((await machine.json("gc")).refs).toEqual([]);
  machine.git("reset", "--quiet", "--hard", landed);

  const planned = await machine.json("gc", "--dry-run");
  expect(refsOf(machine)).toEqual(before);
  expect(await machine.json("gc")).toEqual({ ...planned, dryRun: false });
  expect(planned).toMatchObject({ records: [expect.any(String)], kept: [{ task: "lost", kept: "saved ref" }] });

  const [{ id }] = planned.kept;
  const persons = ["refs/heads/agent/good", "refs/heads/main"];
  const saved = ["branch", "work"].map((part) => `refs/muster/saved/${id}/${part}`);
  expect(refsOf(machine)).toEqual([...persons, "refs/heads/agent/lost", ...saved].sort());

  expect(await machine.muster("gc", "--discard", "lost")).toMatchObject({ code: 2 });
  await machine.json("gc", "--discard", id);
  expect(refsOf(machine)).toEqual(persons);
});

test.runIf(isFullRun)("gc clears a kept folder once it can be saved, and keeps what was saved before", async () => {
  const machine = shared.machineWith();
  const nest = "echo first > notes; git init -q inner; git -C inner commit -q --allow-empty -m Inner; exit 1";
  await machine.runPlan(["mended", "given-up"].map((id) => ({ id, run: nest })));
  const { workspaces } = await machine.json("workspaces");
  const [mended, givenUp] = ["mended", "given-up"].map((id) => workspaces.find(({ task }) => task === id));
  expect(mended).toMatchObject({ kept: "kept folder", detail: expect.stringContaining("inner") });

  rmSync(join(mended.folder, "inner"), { recursive: true });
  machine.write(join(mended.folder, "notes"), "second");
  expect((await machine.json("gc")).folders).toEqual([mended.folder]);
  const saved = refsOf(machine).filter((ref) => ref.includes(mended.id));
  expect(saved.map((ref) => machine.git("show", `${ref}:notes`))).toEqual(["second", "first"]);
  expect(existsSync(join(givenUp.folder, "inner"))).toBe(true);

  await machine.json("gc", "--discard", givenUp.id);
  expect(existsSync(givenUp.folder)).toBe(false);
  expect((await machine.json("workspaces")).workspaces).toMatchObject([{ task: "mended", kept: "saved ref" }]);
});

test("gc leaves a branch of the person's own that a task worked on", async () => {
  const machine = shared.machineWith();
  machine.git("update-ref", "refs/heads/agent/mine", "main");
  await machine.runPlan([{ id: "on", run: "touch a", resumeWorkspace: { branch: "agent/mine", mode: "existing" } }]);

  expect((await machine.json("gc")).records).toHaveLength(1);
  expect(refsOf(machine)).toEqual(["refs/heads/agent/mine", "refs/heads/main"]);
});
