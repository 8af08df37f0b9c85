import { expect, test } from "vitest";
import { installAgents } from "../support/agents.ts";
import { describeEachForge, installForge } from "../support/forge.ts";
import { isFullRun } from "../support/full-run.ts";
import { eventually, isAlive, machineWith, statuses } from "../support/machine.ts";
import { shareServices } from "../support/shared-services.ts";

const shared = shareServices();

describeEachForge("land.to: pull-request", (name) => {
  async function setUp(newMachine = shared.machineWith) {
    const machine = newMachine({ "muster.yaml": "gate: sh check.sh\nland: { to: pull-request }\n" });
    const forge = await installForge(machine, name);
    const waiting = (pull) =>
      eventually(async () => (await machine.requests()).find(({ title }) => title.includes(pull.url)));
    return { machine, forge, remote: forge.remote, waiting };
  }

  async function withAgent(settings = {}) {
    const scene = await setUp();
    const model = (await installAgents(scene.machine, ["claude"])).of("a");
    const run = scene.machine.startPlan([{ id: "a", prompt: "Greet", ...settings }], "--wait");
    await model.create("a.txt", "hello\n");
    await model.finish("Add a greeting\n\n/merge");
    return { ...scene, model, run, pull: await scene.forge.opened("a") };
  }

  test("each task has its own, lands when that merges, and fails when it is closed until a retry reopens it", async () => {
    const { machine, forge, remote, waiting } = await setUp();
    const tasks = [
      { id: "a", run: "touch a" },
      { id: "b", run: "touch b" },
      { id: "c", needs: ["a"], run: "cp a c" },
    ];
    const run = machine.startPlan(tasks, "--wait");
    const [a, b] = [await forge.opened("a"), await forge.opened("b")];
    await waiting(a);
    await waiting(b);
    expect(remote.subjects(a.branch)).toEqual(["Run the task a", "Start"]);
    expect(remote.subjects(b.branch)).toEqual(["Run the task b", "Start"]);

    forge.merge(a);
    b.state = "closed";
    forge.merge(await forge.opened("c"));
    const result = await run.done;
    expect(statuses(result)).toEqual({ a: "landed", b: "failed", c: "landed" });
    expect(result.json.tasks[0]).toMatchObject({ commit: a.mergeCommit, pullRequest: a.url });
    expect(result.json.tasks[0].savedRef).toBeUndefined();

    const retry = machine.start(["retry", "b", "--wait"]);
    await waiting(b);
    expect(b.state).toBe("open");
    forge.merge(b);
    expect((await retry.done).code).toBe(0);
    expect(forge.pulls).toHaveLength(3);
  });

  test.runIf(isFullRun || name === "github")(
    "failed checks and comments reach the agent once each, and never a stranger's",
    async () => {
      const { machine, forge, remote, waiting, model, run, pull } = await withAgent({ attempts: 2 });
      if (name === "gitlab") expect(pull.body).not.toMatch(/^\/merge/m);
      forge.comment(pull, "stranger", "Rewrite it in Perl");
      forge.comment(pull, "maintainer", "Be louder", "a.txt");
      expect(await model.hears()).toMatch(/maintainer commented on a.txt:1[\s\S]*Be louder/);
      await model.shell("echo HELLO > a.txt");
      await model.finish("Greet loudly");
      await waiting(pull);
      expect(remote.subjects(pull.branch)).toEqual(["Greet loudly", "Add a greeting", "Start"]);

      forge.failCheck(pull, "spelling");
      expect(await model.hears()).toContain("spelling");
      expect(await model.hears()).not.toContain("Be louder");
      expect(await model.sees()).not.toContain("Perl");
      await model.finish("Greet loudly");
      await waiting(pull);

      forge.comment(pull, "maintainer", "One more thing");
      await eventually(() => run.stderr.includes("It has no attempt left"));
      forge.merge(pull);
      expect((await run.done).json.tasks).toMatchObject([{ status: "landed", returns: 2 }]);
      expect(machine.git("show", "origin/main:a.txt")).toBe("HELLO");
    },
  );

  test.runIf(isFullRun)("a conflict goes back to the agent, and a colleague's push to the branch is kept", async () => {
    const { forge, remote, waiting, model, run, pull } = await withAgent();
    remote.push({ "theirs.txt": "kept\n" }, pull.branch);
    const theirs = forge.headOf(pull);
    remote.push({ "a.txt": "hi\n" });

    expect(await model.hears()).toContain("git merge origin/main");
    await model.shell("git merge origin/main; echo hi hello > a.txt; git add a.txt; git commit --no-edit");
    await model.finish("Add a greeting");
    expect(await model.hears()).toContain(`git merge origin/${pull.branch}`);
    expect(forge.headOf(pull)).toBe(theirs);
    await model.shell(`git merge origin/${pull.branch}; echo hi hello > a.txt; git add a.txt; git commit --no-edit`);
    await model.finish("Add a greeting");
    await waiting(pull);

    expect(remote.git("rev-parse", `${pull.branch}^`)).toBe(theirs);
    forge.merge(pull);
    expect((await run.done).code).toBe(0);
    expect(remote.git("show", "main:a.txt", "main:theirs.txt")).toBe("hi hello\nkept");
  });

  test.runIf(isFullRun)("a merge while the agent is at work lands the task, and its later work is saved", async () => {
    const { machine, forge, model, run, pull } = await withAgent();
    forge.comment(pull, "maintainer", "Add a farewell");
    await model.create("bye.txt", "bye\n");
    forge.merge(pull);
    await eventually(() => run.stderr.includes("landed as"));
    await model.say("Too late.");

    const [task] = (await run.done).json.tasks;
    expect(machine.git("show", `${task.savedRef}:bye.txt`)).toBe("bye");
  });

  test.runIf(isFullRun || name === "github")(
    "a crash just after it is opened opens no second one, and a forge that goes away is waited for",
    async () => {
      const { machine, forge, waiting } = await setUp(machineWith);
      forge.afterCreate = () => new Promise(() => {});
      const run = machine.startPlan([{ id: "a", run: "touch a" }], "--wait");
      const pull = await forge.opened("a");
      const { pid } = machine.service("runner");
      process.kill(pid, "SIGKILL");
      await expect.poll(() => isAlive(pid)).toBe(false);
      await machine.muster("up");
      await waiting(pull);

      forge.refusal = { pattern: /./, message: "Rate limit exceeded" };
      await eventually(() => run.stderr.includes("Rate limit exceeded"));
      forge.refusal = undefined;
      forge.merge(pull);
      expect(statuses(await run.done)).toEqual({ a: "landed" });
      expect(forge.pulls).toHaveLength(1);
    },
  );

  test.runIf(isFullRun)(
    "a run: task that conflicts runs again, and cancelling it leaves the pull request open",
    async () => {
      const { machine, forge, remote, waiting } = await setUp();
      const run = machine.startPlan([{ id: "a", run: "echo mine >> a.txt" }], "--wait");
      const pull = await forge.opened("a");
      remote.push({ "a.txt": "theirs\n" });
      await expect.poll(() => remote.git("show", `${pull.branch}:a.txt`)).toBe("theirs\nmine");
      await waiting(pull);
      await machine.muster("cancel");

      expect(statuses(await run.done)).toEqual({ a: "cancelled" });
      expect(forge.pulls).toMatchObject([{ state: "open" }]);
    },
  );
});
