import { EventSourceParserStream } from "eventsource-parser/stream";
import { expect, it } from "vitest";
import { describeWithPostgres } from "../support/postgres.ts";
import { agentTask, openPlan } from "./support/plan.ts";
import { openRelay, refusal } from "./support/relay.ts";
import { describeOnBothStores, postgres } from "./support/stores.ts";

async function listen(relay, query = "", options = {}) {
  const response = await relay.request(`/api/events${query}`, options);
  expect(response.headers.get("content-type")).toContain("text/event-stream");
  const reader = response.body
    .pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream())
    .getReader();

  return {
    close: () => reader.cancel(),
    /** Undefined when the relay has ended the stream. */
    async next() {
      const { value } = await reader.read();
      return value && { id: value.id, ...JSON.parse(value.data) };
    },
  };
}

/** Follows the log through the first relay while all of them are written to. */
async function expectNoneSkipped(relays) {
  const names = Array.from({ length: 120 }, (_, index) => `agent-${index}`);
  const seen = [];

  async function follow() {
    for (let after = "0"; seen.at(-1)?.data.name !== "last"; ) {
      const page = await relays[0].call("activity.list", { after, limit: 7, waitMs: 10_000 });
      seen.push(...page.events);
      after = page.cursor;
    }
  }

  async function write() {
    await Promise.all(names.map((name, index) => relays[index % relays.length].call("agents.create", { name })));
    await relays.at(-1).call("agents.create", { name: "last" });
  }

  await Promise.all([follow(), write()]);
  expect(seen.map(({ data }) => data.name).sort()).toEqual([...names, "last"].sort());
}

describeOnBothStores("the activity log", (store) => {
  it("tells a task's life in words", async () => {
    const { relay, runner, plan } = await openPlan(store, [agentTask("a")]);
    await runner.complete("a");
    await runner.tidy();

    expect((await relay.events({ planId: plan.id })).map(({ text }) => text)).toEqual([
      "started 1 task for main",
      "started with claude",
      "works on agent/branch, from bbbbbbb",
      "began a turn",
      "handed in aaaaaaa",
      "ended a turn: succeeded",
      "at the gate: npm test",
      "moved the target to ccccccc",
      "landed as ccccccc",
      "its workspace was removed",
      "the plan succeeded",
    ]);
  });

  it("shows the latest events, and who caused them, when no cursor is given", async () => {
    const relay = await openRelay(store);
    const member = relay.as((await relay.call("tokens.create", { name: "ci", role: "member" })).token);
    await relay.call("agents.create", { name: "one" });
    await member("agents.create", { name: "two" });

    const { events, cursor } = await relay.call("activity.list", { limit: 2 });

    expect(events).toMatchObject([
      { actor: "user", data: { name: "one" } },
      { actor: "ci", data: { name: "two" }, cursor },
    ]);
  });

  it("skips no event under concurrent writes", async () => {
    await expectNoneSkipped([await openRelay(store)]);
  });

  it("shows an agent only its own events, and only an admin the system stream", async () => {
    const relay = await openRelay(store);
    const agent = relay.as((await relay.call("agents.create", { name: "one" })).token);
    await relay.call("agents.create", { name: "two" });

    expect((await agent("activity.list")).events).toMatchObject([{ data: { name: "one" } }]);
    await expect(agent("activity.list", { for: "two" })).rejects.toMatchObject(refusal("forbidden"));
    await expect(agent("activity.list", { stream: "system" })).rejects.toMatchObject(refusal("forbidden"));
    expect((await relay.events({ stream: "system" }))[0].type).toBe("project.created");
  });
});

describeOnBothStores("server-sent events", (store) => {
  it("start from now, and resume after Last-Event-ID across a restart", async () => {
    const relay = await openRelay(store);
    await relay.call("agents.create", { name: "earlier" });

    const stream = await listen(relay);
    await relay.call("agents.create", { name: "live" });
    const live = await stream.next();
    await stream.close();

    await relay.call("agents.create", { name: "missed" });
    await relay.restart();
    const resumed = await listen(relay, "", { headers: { "last-event-id": live.id } });
    await relay.call("agents.create", { name: "later" });

    const events = [live, await resumed.next(), await resumed.next()];
    expect(events.map(({ data }) => data.name)).toEqual(["live", "missed", "later"]);
  });

  it("carry only one agent's events with for=", async () => {
    const { relay, runner } = await openPlan(store, [agentTask("a"), agentTask("b")]);
    const stream = await listen(relay, "?for=b");

    await runner.begin("a");
    await runner.begin("b");

    expect(await stream.next()).toMatchObject({ type: "workspace.created", taskId: "b" });
    expect(await stream.next()).toMatchObject({ type: "turn.started", taskId: "b" });
  });

  it("refuse a bad cursor or name with an ordinary error", async () => {
    const relay = await openRelay(store);

    expect((await relay.request("/api/events", { headers: { "last-event-id": "junk" } })).status).toBe(400);
    expect((await relay.request("/api/events?for=nobody")).status).toBe(404);
  });

  it("end when their token is revoked", async () => {
    const relay = await openRelay(store);
    const { id, token } = await relay.call("tokens.create", { name: "screen", role: "viewer" });
    const stream = await listen(relay, "", { token });

    await relay.call("tokens.revoke", { id });

    expect(await stream.next()).toBeUndefined();
  });
});

describeWithPostgres("the activity log of two relays on PostgreSQL", () => {
  it("skips no event under concurrent writes to both", async () => {
    const store = await postgres();

    await expectNoneSkipped([await openRelay(() => store), await openRelay(() => store)]);
  });
});
