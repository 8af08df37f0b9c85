import { expect, it } from "vitest";
import { agentTask, openPlan, startPlan } from "./support/plan.ts";
import { openRelay } from "./support/relay.ts";
import { describeOnBothStores } from "./support/stores.ts";

const dayMs = 86_400_000;

describeOnBothStores("periodic jobs", (store) => {
  it("say when they last ran, and are flagged while they fail or are overdue", async () => {
    const relay = await openRelay(store);
    const job = async () => (await relay.call("jobs.list")).jobs.find(({ name }) => name === "expired claims");
    const rename = (from, to) => relay.store.query(`alter table "${from}" rename to "${to}"`);
    const now = new Date(relay.clock.now).toISOString();

    await rename("claims", "away");
    const lastError = { at: now, message: expect.stringContaining("claims") };
    await expect.poll(job).toMatchObject({ status: "failing", lastRunAt: now, lastError });
    await rename("away", "claims");
    await expect.poll(job).toMatchObject({ status: "ok", lastError });

    // A tick can come between the jump and the look, and the clock then jumps again.
    const afterJump = () => {
      relay.clock.now += 120_000;
      return job();
    };
    await expect.poll(afterJump).toMatchObject({ status: "overdue" });
    await expect.poll(job).toMatchObject({ status: "ok" });
    relay.errors.length = 0;
  });

  it("delete the logs, commands and events of long-finished plans, and of no others", async () => {
    const { relay, runner, plan: old } = await openPlan(store, [agentTask("old")]);
    const running = await startPlan(relay, runner, [agentTask("running")]);
    const staying = await startPlan(relay, runner, [agentTask("staying", { lifecycle: "persistent" })]);
    const recent = await startPlan(relay, runner, [agentTask("recent")]);
    const work = async (name) => {
      const { commandId, call } = await runner.handIn(name);
      const entries = [{ at: "2030-01-01T00:00:00Z", kind: "text", text: "words" }];
      await runner.call("logs.append", { commandId, chunkId: name, entries });
      await call("messages.send", { to: "user", body: `From ${name}` });
    };
    const land = async (name) => {
      await work(name);
      await runner.land(name);
      await runner.tidy();
    };
    const plansIn = async (table) =>
      (await relay.store.query(`select distinct "planId" from "${table}" where "planId" is not null`))
        .map(({ planId }) => planId)
        .sort();

    await land("old");
    await land("staying");
    await runner.finish("workspace.recycle", "staying", { outcome: "left" });
    expect((await staying.view()).status).toBe("succeeded");
    relay.clock.now += 2 * dayMs;
    await land("recent");
    await work("running");
    const { tasks } = await old.view();
    relay.clock.now += 29 * dayMs;

    const others = [running.id, staying.id, recent.id].sort();
    await expect.poll(() => plansIn("logChunks")).toEqual(others);
    expect(await plansIn("commands")).toEqual(others);
    expect(await relay.events({ planId: old.id })).toMatchObject([{ data: { body: "From old" } }]);
    expect((await relay.events({ planId: staying.id }))[0].type).toBe("plan.started");
    expect((await old.view()).tasks).toEqual(tasks);
  });
});
