import { existsSync, renameSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { inFullRun, isFullRun } from "../support/full-run.ts";
import { checkpoint, eventually, machineWith, statuses } from "../support/machine.ts";
import { addRemote } from "../support/remote.ts";
import { shareServices } from "../support/shared-services.ts";

const shared = shareServices();

const task = { id: "a", run: "touch a" };

function setUp(files = {}, newMachine = shared.machineWith) {
  const machine = newMachine({ "muster.yaml": "gate: sh check.sh\nland: { to: push }\n", ...files });
  return { machine, remote: addRemote(machine) };
}

const request = (machine) => eventually(async () => (await machine.requests())[0]);

describe("land.to: push", () => {
  test("builds on the remote's branch, and leaves the person's branch, tags and FETCH_HEAD alone", async () => {
    const { machine, remote } = setUp();
    remote.push({ theirs: "" });
    remote.git("tag", "v1", "main");
    machine.commit({ mine: "" });
    const result = await machine.runPlan([
      { id: "a", run: "test -e theirs && test ! -e mine && touch a" },
      { id: "b", needs: ["a"], run: "cp a b" },
    ]);

    expect(result.code).toBe(0);
    expect(result.stderr).toContain("will not see 1 commit on main that you have not pushed");
    expect(result.json.tasks.filter(({ savedRef }) => savedRef)).toEqual([]);
    expect(remote.subjects()).toEqual(["Run the task b", "Run the task a", "A colleague's commit", "Start"]);
    expect(machine.subjects()).toEqual(["The person's commit", "Start"]);
    expect(machine.git("tag")).toBe("");
    expect(existsSync(`${machine.repository}/.git/FETCH_HEAD`)).toBe(false);
  });

  test.each([
    ["a colleague's push", (remote) => remote.push({ later: "" }), 4],
    ...inFullRun(["a commit dropped", (remote) => remote.git("update-ref", "refs/heads/main", "main^"), 2]),
  ])("%s just before the push means a new candidate", async (_name, change, commits) => {
    const { machine, remote } = setUp();
    remote.push({ theirs: "" });
    const push = checkpoint(machine, "push");
    machine.write(".git/hooks/pre-push", `#!/bin/sh\n${push.command}\n`, { mode: 0o755 });
    const run = machine.startPlan([task]);
    await push.reached();
    change(remote);
    push.open();

    expect((await run.done).stderr).toContain("the target moved, so it will be tested again");
    expect(remote.subjects()).toHaveLength(commits);
    expect(remote.subjects()[0]).toBe("Run the task a");
  });

  test("a refusal becomes a request in the remote's words, and approving it pushes again", async () => {
    const { machine, remote } = setUp();
    remote.hook("pre-receive", "echo main is frozen until Monday; exit 1");
    const run = machine.startPlan([task], "--wait");
    const { id, title } = await request(machine);
    expect(title).toContain("main is frozen until Monday");

    remote.hook("pre-receive", "true");
    await machine.json("approve", id);
    expect(statuses(await run.done)).toEqual({ a: "landed" });
  });

  test("a remote that goes away becomes a request, and the work lands once it is back", async () => {
    const { machine, remote } = setUp();
    const run = machine.startPlan([{ id: "a", run: 'touch a && mv "$SCRATCH/origin.git" "$SCRATCH/away"' }], "--wait");
    const { id, title } = await request(machine);
    expect(title).toContain("Cannot fetch main from origin");

    renameSync(machine.path("away"), remote.path);
    await machine.json("approve", id);
    expect(statuses(await run.done)).toEqual({ a: "landed" });
  });

  test("a push whose reply is lost lands once", async () => {
    const { machine, remote } = setUp();
    remote.hook("reference-transaction", 'if [ "$1" = committed ]; then kill -9 $PPID; fi');
    const { json } = await machine.runPlan([{ id: "a", run: "echo line >> a" }]);

    expect(json.tasks).toMatchObject([{ status: "landed", commit: remote.git("rev-parse", "main") }]);
    expect(remote.subjects()).toEqual(["Run the task a", "Start"]);
  });

  test.runIf(isFullRun)("work that is held for a red target lands once the remote is mended", async () => {
    const { machine, remote } = setUp({ broken: "before" });
    const run = machine.startPlan([task], "--wait");
    await request(machine);
    remote.push({ broken: null });

    expect(statuses(await run.done)).toEqual({ a: "landed" });
  });

  test("goes to the remote that the target tracks", async () => {
    const { machine, remote } = setUp();
    const team = addRemote(machine, "team");
    machine.git("config", "branch.main.remote", "team");
    await machine.runPlan([task]);

    expect([team.subjects().length, remote.subjects().length]).toEqual([2, 1]);
  });

  test.each([
    [["remote", "remove", "origin"], 'There is no remote "origin"'],
    [["switch", "--quiet", "--create", "topic"], 'origin has no branch "topic"'],
    [["remote", "set-url", "origin", "../gone.git"], "Cannot fetch main from origin"],
  ])("after git %j, nothing starts", async (args, message) => {
    const { machine } = setUp({}, machineWith);
    machine.git(...args);
    const { code, json } = await machine.runPlan([task]);

    expect([code, json.error.message]).toEqual([2, expect.stringContaining(message)]);
    expect(existsSync(`${machine.home}/relay.json`)).toBe(false);
  });
});
