import { expect, it } from "vitest";
import { agentTask, commandTask, openPlan, startPlan } from "./support/plan.ts";
import { commits, ends } from "./support/runner.ts";
import { describeOnBothStores } from "./support/stores.ts";

const obstructed = { outcome: "obstructed", reason: "your edits to README.md would be overwritten." };

describeOnBothStores("the landing queue", (store) => {
  it("moves the target only to the candidate that passed the gate", async () => {
    const { runner, plan } = await openPlan(store, [agentTask("a")]);
    await runner.handIn("a", "Add the limit\n\nIt was missing.");
    expect(await runner.find("landing.move", "a")).toBeUndefined();

    const gate = await runner.finish("landing.gate", "a", ends.passed);
    const move = await runner.finish("landing.move", "a", ends.moved);

    expect(gate.input).toMatchObject({ commit: commits.pinned, checks: { gate: { run: "npm test" } } });
    expect(gate.input.message).toMatch(/^Add the limit\n\nIt was missing\.\n\nTask: Do a\n\nMuster-Plan: /);
    expect(move.input).toMatchObject({ base: commits.base, candidate: commits.candidate });
    expect(await plan.task("a")).toMatchObject({ status: "landed", commit: commits.candidate });
    expect((await runner.take("agent.stop", "a")).input.landed).toBe(commits.pinned);
  });

  it("takes one submission at a time for each target, oldest first, across plans", async () => {
    const { relay, runner } = await openPlan(store, [agentTask("a"), agentTask("b")]);
    await startPlan(relay, runner, [agentTask("c")]);
    await startPlan(relay, runner, [agentTask("d")], { config: { target: "release" } });
    const landing = async () =>
      (await runner.commands()).filter(({ type }) => type.startsWith("landing.")).map(({ agent }) => agent);

    for (const agent of ["b", "c", "a", "d"]) await runner.handIn(agent);
    expect(await landing()).toEqual(["b", "d"]);

    await runner.land("b");
    expect(await landing()).toEqual(["d", "c"]);

    await runner.finish("landing.gate", "c", ends.failed);
    expect(await landing()).toEqual(["d", "a"]);
  });

  it("tests again, at no cost in attempts, when the target moved meanwhile", async () => {
    const { runner, plan } = await openPlan(store, [agentTask("a")]);
    await runner.handIn("a");
    await runner.finish("landing.gate", "a", ends.passed);

    await runner.finish("landing.move", "a", { outcome: "outdated" });

    expect(await runner.find("landing.move", "a")).toBeUndefined();
    await runner.land("a");
    expect(await plan.task("a")).toMatchObject({ status: "landed", returns: 0 });
  });

  it("asks the person while their edits are in the way, and lands by itself when they are gone", async () => {
    const { runner, plan } = await openPlan(store, [agentTask("a")]);
    await runner.handIn("a");
    await runner.finish("landing.gate", "a", ends.passed);

    await runner.finish("landing.move", "a", obstructed);
    expect(await plan.task("a")).toMatchObject({ status: "blocked", reason: expect.stringContaining("README.md") });

    await runner.finish("landing.watch", "a", { outcome: "cleared" });
    expect(await plan.view()).toMatchObject({ requests: [], tasks: [{ status: "in-progress" }] });
    await runner.finish("landing.move", "a", ends.moved);
    expect(await plan.statuses()).toEqual({ a: "landed" });
  });

  it("holds work whose gate could not be run, until the person clears the stop", async () => {
    const { runner, plan } = await openPlan(store, [commandTask("a")]);
    await runner.handIn("a");

    await runner.finish("landing.gate", "a", { outcome: "error", reason: "No space left on device." });
    expect(await plan.task("a")).toMatchObject({ status: "blocked", reason: expect.stringContaining("No space") });

    await plan.answer("approved");
    await runner.land("a");
    expect(await plan.statuses()).toEqual({ a: "landed" });
  });

  it("drops a waiting submission when its agent hands in a newer one", async () => {
    const { runner } = await openPlan(store, [agentTask("a")]);
    const turn = await runner.begin("a");
    const newer = "d".repeat(40);
    await turn.ready();
    await turn.ready(undefined, { ...ends.pinned, commit: newer });

    const former = await runner.finish("landing.gate", "a", ends.passed);

    expect(former).toMatchObject({ withdrawn: true, input: { commit: commits.pinned } });
    expect(await runner.find("landing.move", "a")).toBeUndefined();
    expect((await runner.take("landing.gate", "a")).input.commit).toBe(newer);
  });

  it("checks nothing when the gate is waived", async () => {
    const { runner } = await openPlan(store, [agentTask("a")], { config: { gate: null } });
    await runner.handIn("a");

    expect(await runner.commands()).toMatchObject([{ type: "landing.gate", input: { checks: { gate: null } } }]);
  });
});
