import { expect, it } from "vitest";
import { agentTask, planInput } from "./support/plan.ts";
import { openRelay, refusal } from "./support/relay.ts";
import { registerRunner } from "./support/runner.ts";
import { describeOnBothStores } from "./support/stores.ts";

const key = { idempotencyKey: "key-1" };

describeOnBothStores("an idempotency key", (store) => {
  it("gives a repeated write one effect and the first reply, across a restart", async () => {
    const relay = await openRelay(store);
    const first = await relay.call("agents.create", { name: "helper" }, key);

    await relay.restart();

    expect(await relay.call("agents.create", { name: "helper" }, key)).toEqual(first);
    expect(await relay.as(first.token)("activity.list")).toMatchObject({ events: [{ type: "agent.registered" }] });
  });

  it("gives concurrent repeats one effect", async () => {
    const relay = await openRelay(store);
    await registerRunner(relay);

    const create = () => relay.call("plans.create", planInput([agentTask("a")]), key);
    const replies = await Promise.all(Array.from({ length: 20 }, create));

    expect(new Set(replies.map(({ id }) => id)).size).toBe(1);
    expect((await relay.call("plans.list")).plans).toHaveLength(1);
  });

  it("means the same in the body as in the header", async () => {
    const relay = await openRelay(store);
    const first = await relay.call("agents.create", { name: "helper" }, key);

    expect(await relay.call("agents.create", { name: "helper", ...key })).toEqual(first);
  });

  it("cannot be reused for a different call", async () => {
    const relay = await openRelay(store);
    await relay.call("agents.create", { name: "one" }, key);

    const reused = refusal("idempotency_key_reused");
    await expect(relay.call("agents.create", { name: "two" }, key)).rejects.toMatchObject(reused);
    await expect(relay.call("projects.create", { name: "one" }, key)).rejects.toMatchObject(reused);
    expect((await relay.call("agents.list")).agents).toHaveLength(1);
  });

  it("goes to one call when several projects race for it", async () => {
    const relay = await openRelay(store);
    const projects = ["a", "b", "c", "d", "e", "f"];
    await Promise.all(projects.map((name) => relay.call("projects.create", { name })));

    const create = (project) => relay.as(relay.adminToken, project)("agents.create", { name: "helper" }, key);
    const results = await Promise.allSettled(projects.map(create));

    expect(results.flatMap(({ reason }) => reason?.code ?? [])).toEqual(Array(5).fill("idempotency_key_reused"));
  });

  it("belongs to its caller", async () => {
    const relay = await openRelay(store);
    const member = relay.as((await relay.call("tokens.create", { name: "ci", role: "member" })).token);
    await relay.call("agents.create", { name: "helper" }, key);

    await expect(member("agents.create", { name: "helper" }, key)).rejects.toMatchObject(refusal("name_taken"));
  });

  it("is not used up by a write that was refused", async () => {
    const relay = await openRelay(store);
    const input = planInput([agentTask("a")]);
    await expect(relay.call("plans.create", input, key)).rejects.toMatchObject(refusal("not_found", "runner"));

    await registerRunner(relay);

    expect(await relay.call("plans.create", input, key)).toMatchObject({ status: "running" });
  });

  it("is refused when it is empty or too long", async () => {
    const relay = await openRelay(store);

    for (const idempotencyKey of ["", "k".repeat(201)]) {
      const creating = relay.call("agents.create", { name: "helper", idempotencyKey });
      await expect(creating).rejects.toMatchObject(refusal("invalid_input", "1 to 200"));
    }
  });
});
