import { expect, it } from "vitest";
import { agentTask, openPlan, startPlan } from "./support/plan.ts";
import { openRelay, refusal } from "./support/relay.ts";
import { ends, registerRunner } from "./support/runner.ts";
import { describeOnBothStores } from "./support/stores.ts";

describeOnBothStores("a runner's commands", (store) => {
  it("wake a waiting poll, and come again only when they are withdrawn", async () => {
    const relay = await openRelay(store);
    const runner = await registerRunner(relay);
    const poll = async (running, withdrawing, waitMs = 0) =>
      (await runner.call("commands.poll", { running, withdrawing, waitMs })).commands;

    const waiting = poll([], [], 50_000);
    const plan = await startPlan(relay, runner, [agentTask("a")], { config: { gate: null } });
    const [{ id }] = await waiting;
    expect(await poll([id], [])).toEqual([]);

    await plan.cancel();
    expect(await poll([id], [])).toMatchObject([{ id, withdrawn: true }, { type: "agent.stop" }]);
    expect(await poll([id], [id])).toMatchObject([{ type: "agent.stop" }]);
  });

  it("count only their first report", async () => {
    const { relay, runner } = await openPlan(store, [agentTask("a")]);
    const { id: commandId } = await runner.take("workspace.create", "a");
    const finish = (end) => runner.call("commands.finish", { commandId, end });

    await Promise.all([finish(ends.created), finish(ends.created)]);
    await finish(ends.failed);

    const types = (await relay.events({ for: "a" })).map(({ type }) => type);
    expect(types).toEqual(["task.started", "workspace.created", "turn.started"]);
  });

  it("stay unfinished after a report that belongs to another type", async () => {
    const { runner } = await openPlan(store, [agentTask("a")]);

    await expect(runner.finish("workspace.create", "a", ends.moved)).rejects.toMatchObject(refusal("invalid_input"));
    expect(await runner.find("workspace.create", "a")).toBeDefined();
  });

  it("are out of every other runner's reach", async () => {
    const { relay, runner } = await openPlan(store, [agentTask("a")]);
    const { turnId, commandId } = await runner.begin("a");
    const other = await registerRunner(relay, { id: "runner-2" });

    const notFound = refusal("not_found");
    expect(await other.commands()).toEqual([]);
    await expect(other.call("commands.finish", { commandId, end: ends.withdrawn })).rejects.toMatchObject(notFound);
    await expect(other.call("turns.begin", { turnId, needsToken: true })).rejects.toMatchObject(notFound);
    await expect(other.call("logs.append", { commandId, chunkId: "c", entries: [] })).rejects.toMatchObject(notFound);
  });
});

describeOnBothStores("a former holder", (store) => {
  it("of a runner's name cannot write, and the turn that it began is lost", async () => {
    const { relay, runner } = await openPlan(store, [agentTask("a")]);
    const turn = await runner.begin("a");

    const successor = await registerRunner(relay);

    await expect(turn.end()).rejects.toMatchObject(refusal("unauthorized"));
    expect(await successor.begin("a")).toMatchObject({ turnId: turn.turnId, lost: true, token: null });
    expect((await relay.call("runners.list")).runners).toHaveLength(1);
  });

  it("of a runner's name gets no commands from a poll that was already waiting", async () => {
    const relay = await openRelay(store);
    const former = await registerRunner(relay);
    const seenAt = async () => (await relay.store.query('select "seenAt" from "runners"'))[0].seenAt;

    // The poll's heartbeat shows that it has been let in.
    relay.clock.now += 10_000;
    const waiting = former.call("commands.poll", { running: [], withdrawing: [], waitMs: 50_000 }).catch((it) => it);
    await expect.poll(async () => Number(await seenAt())).toBe(relay.clock.now);
    await startPlan(relay, await registerRunner(relay), [agentTask("a")]);

    expect(await waiting).toMatchObject(refusal("unauthorized"));
  });

  it("of an agent's token is shut out by the next one, and the last when the agent stops", async () => {
    const { runner, plan } = await openPlan(store, [agentTask("a")]);
    const first = await runner.begin("a");
    await first.end("interrupted");

    const second = await runner.begin("a");
    await expect(first.call("workspace.ready")).rejects.toMatchObject(refusal("unauthorized"));
    expect(await second.call("workspace.status")).toMatchObject({ agent: "a" });

    await plan.cancel();
    await runner.tidy();
    await expect(second.call("workspace.status")).rejects.toMatchObject(refusal("unauthorized"));
  });

  it("of a task cannot hand in work for it, or end its successor's turn", async () => {
    const { runner, plan } = await openPlan(store, [agentTask("a")]);
    const former = await runner.begin("a");
    await plan.cancel("a");
    await plan.retry("a");
    await runner.begin("a-2");

    await expect(former.call("workspace.ready")).rejects.toMatchObject(refusal("ready_refused", "stopped"));
    await former.end("failed", "Killed.");

    expect(await plan.task("a")).toMatchObject({ status: "in-progress", agent: "a-2" });
    expect((await runner.take("turn.run", "a-2")).withdrawn).toBe(false);
  });
});
