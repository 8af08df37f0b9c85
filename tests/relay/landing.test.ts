import { expect, it } from "vitest";
import { agentTask, commandTask, openPlan, startPlan } from "./support/plan.ts";
import { commits, ends, obstructed, stacked } from "./support/runner.ts";
import { describeOnBothStores } from "./support/stores.ts";

describeOnBothStores("the landing queue", (store) => {
  it("moves the target only to the candidate that passed the gate", async () => {
    const { runner, plan } = await openPlan(store, [agentTask("a")]);
    await runner.handIn("a", "Add the limit\n\nIt was missing.");
    const [work] = (await runner.stack("a")).input.works;
    expect(await runner.find("landing.move", "a")).toBeUndefined();

    const gate = await runner.finish("landing.check", "a", ends.passed);
    const move = await runner.finish("landing.move", "a", ends.moved);

    expect(gate.input).toMatchObject({ candidate: commits.candidate, checks: { gate: { run: "npm test" } } });
    expect(work.commit).toBe(commits.pinned);
    expect(work.message).toMatch(/^Add the limit\n\nIt was missing\.\n\nTask: Do a\n\nMuster-Plan: /);
    expect(move.input).toMatchObject({ base: commits.base, layers: [{ candidate: commits.candidate }] });
    expect(await plan.task("a")).toMatchObject({ status: "landed", commit: commits.candidate });
    expect((await runner.take("agent.stop", "a")).input.landed).toBe(commits.pinned);
  });

  it("takes one batch at a time for each target, oldest first, across plans", async () => {
    const { relay, runner } = await openPlan(store, [agentTask("a"), agentTask("b")]);
    await startPlan(relay, runner, [agentTask("c")]);
    await startPlan(relay, runner, [agentTask("d")], { config: { target: "release" } });
    const landing = async () =>
      (await runner.commands()).filter(({ type }) => type.startsWith("landing.")).map(({ agent }) => agent);

    for (const agent of ["b", "c", "a", "d"]) await runner.handIn(agent);
    expect(await landing()).toEqual(["b", "d"]);

    await runner.land("b");
    expect(await landing()).toEqual(["d", "c"]);
    expect((await runner.take("landing.stack", "c")).input.works).toHaveLength(2);

    await runner.judge("c", "failed");
    expect(await landing()).toEqual(["d", "a"]);
  });

  it("tests again, at no cost in attempts, when the target moved meanwhile", async () => {
    const { runner, plan } = await openPlan(store, [agentTask("a")]);
    await runner.handIn("a");
    await runner.judge("a", "passed");

    await runner.finish("landing.move", "a", { outcome: "outdated" });

    expect(await runner.find("landing.move", "a")).toBeUndefined();
    await runner.land("a");
    expect(await plan.task("a")).toMatchObject({ status: "landed", returns: 0 });
  });

  it("asks the person while their edits are in the way, and lands by itself when they are gone", async () => {
    const { runner, plan } = await openPlan(store, [agentTask("a")]);
    await runner.handIn("a");
    await runner.judge("a", "passed");

    await runner.finish("landing.move", "a", (move) => obstructed(move, "your edits to README.md are in the way."));
    expect(await plan.task("a")).toMatchObject({ status: "blocked", reason: expect.stringContaining("README.md") });

    await runner.finish("landing.watch", "a", { outcome: "cleared" });
    expect(await plan.view()).toMatchObject({ requests: [], tasks: [{ status: "in-progress" }] });
    await runner.land("a");
    expect(await plan.statuses()).toEqual({ a: "landed" });
  });

  it("holds work whose gate could not be run, until the person clears the stop", async () => {
    const { runner, plan } = await openPlan(store, [commandTask("a")]);
    await runner.handIn("a");
    await runner.stack("a");

    await runner.finish("landing.check", "a", { outcome: "error", reason: "No space left on device." });
    expect(await plan.task("a")).toMatchObject({ status: "blocked", reason: expect.stringContaining("No space") });

    await plan.answer("approved");
    await runner.land("a");
    expect(await plan.statuses()).toEqual({ a: "landed" });
  });

  it("tries all that an error has held again at one answer, and leaves what is held for another cause", async () => {
    const { relay, runner, plan } = await openPlan(
      store,
      ["a", "b", "c"].map((id) => agentTask(id)),
    );
    await runner.handIn("a");
    await runner.judge("a", "passed");
    await runner.finish("landing.move", "a", (move) => obstructed(move, "your edits to README.md are in the way."));
    for (const agent of ["b", "c"]) {
      await runner.handIn(agent);
      await runner.finish("landing.stack", agent, { outcome: "error", reason: "No space left on device." });
    }
    const { requests } = await plan.view();
    expect(requests.map(({ taskId }) => taskId)).toEqual(["a", "b", "c"]);

    await relay.call("requests.answer", { requestId: requests[2].id, decision: "approved" });

    expect((await plan.view()).requests).toMatchObject([{ taskId: "a" }]);
    for (const agent of ["b", "c"]) await runner.land(agent);
    expect(await plan.statuses()).toEqual({ a: "blocked", b: "landed", c: "landed" });
  });

  it("drops a waiting submission when its agent hands in a newer one", async () => {
    const { runner } = await openPlan(store, [agentTask("a")]);
    const turn = await runner.begin("a");
    const newer = "d".repeat(40);
    await turn.ready();
    await runner.stack("a");
    await turn.ready(undefined, { ...ends.pinned, commit: newer });

    const former = await runner.finish("landing.check", "a", ends.passed);

    expect(former.withdrawn).toBe(true);
    expect(await runner.find("landing.move", "a")).toBeUndefined();
    expect((await runner.take("landing.stack", "a")).input.works).toMatchObject([{ commit: newer }]);
  });

  it("checks nothing when the gate is waived", async () => {
    const { runner } = await openPlan(store, [agentTask("a")], { config: { gate: null } });
    await runner.handIn("a");

    await runner.finish("landing.stack", "a", stacked);

    expect(await runner.commands()).toMatchObject([{ type: "landing.move" }]);
  });
});
