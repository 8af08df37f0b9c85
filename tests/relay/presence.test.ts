import { expect, it, onTestFinished, vi } from "vitest";
import { holdPresence } from "../../src/client/hold-presence.ts";
import { MusterClient } from "../../src/client/index.ts";
import { heartbeatMs } from "../../src/protocol/mail.ts";
import { describeWithPostgres } from "../support/postgres.ts";
import { openOffice } from "./support/mail.ts";
import { refusal } from "./support/relay.ts";
import { describeOnBothStores, postgres } from "./support/stores.ts";

async function entryOf(relay, name) {
  return (await relay.call("agents.list")).agents.find((agent) => agent.name === name);
}

function watch(url, token) {
  const closing = new AbortController();
  onTestFinished(() => closing.abort());
  const onMail = vi.fn();
  const ended = holdPresence({ url, token }, { wakeable: true, onMail, signal: closing.signal }).catch(
    (error) => error,
  );
  return { onMail, ended, close: () => closing.abort() };
}

async function hold(relay, { name, token }, url = relay.url) {
  const stream = watch(url, token);
  await expect.poll(() => entryOf(relay, name)).toMatchObject({ online: true, wakeable: true });
  return stream;
}

/** Gives a function that lets the time between two renewals pass, and then has the latest relay to hold a stream renew. */
function controlRenewals(relay) {
  const timers = vi.spyOn(globalThis, "setInterval");
  onTestFinished(() => timers.mockRestore());

  return async () => {
    // In one step, it would be a sleep to the relay.
    for (const _half of [1, 2]) {
      relay.clock.now += heartbeatMs / 2;
      await relay.runJobs();
    }
    timers.mock.calls.findLast(([, ms]) => ms === heartbeatMs)[0]();
  };
}

describeOnBothStores("an attached agent's stream", (store) => {
  it("keeps it online with no heartbeat, for as long as it is open", async () => {
    const { relay, ann, bob } = await openOffice(store);
    const renew = controlRenewals(relay);
    const [, ofBob] = [await hold(relay, ann), await hold(relay, bob)];
    const seenNow = () =>
      relay.store.query(`select "name" from "agents" where "seenAt" = ${relay.clock.now} order by 1`);

    async function passMinute(renewed) {
      for (const _round of [1, 2, 3]) {
        await renew();
        await expect.poll(seenNow).toEqual(renewed.map((name) => ({ name })));
      }
      const { agents } = await relay.call("agents.list");
      expect(agents.filter(({ online }) => online).map(({ name }) => name)).toEqual(renewed);
    }
    await passMinute(["ann", "bob"]);

    ofBob.close();
    await expect.poll(async () => (await relay.request("/metrics")).text()).toMatch(/^muster_waiting_calls 1$/m);
    await passMinute(["ann"]);
  });

  it("is cut once the agent has been marked offline, so that it opens another", async () => {
    const { relay, ann } = await openOffice(store);
    const renew = controlRenewals(relay);
    const { ended } = await hold(relay, ann);

    // This is what the other replicas see while the one that holds it is frozen.
    for (const _step of [1, 2, 3, 4]) {
      relay.clock.now += 15_000;
      await relay.runJobs();
    }
    expect(await entryOf(relay, "ann")).toMatchObject({ online: false });

    await renew();
    expect(await ended).toMatchObject(refusal("unreachable"));
    await hold(relay, ann);
  });

  it("tells of mail that waits and mail that comes, and ends with its token", async () => {
    const { relay, ann, bob } = await openOffice(store);
    await bob.send("ann", "Before");
    const { onMail, ended } = await hold(relay, ann);
    await expect.poll(() => onMail).toHaveBeenCalledTimes(1);

    await bob.send("#general", "This wakes nobody");
    await bob.send("ann", "After");
    await expect.poll(() => onMail).toHaveBeenCalledTimes(2);

    await ann.call("agents.leave");
    expect(await ended).toBeUndefined();
    expect(onMail).toHaveBeenCalledTimes(2);
    expect(await watch(relay.url, ann.token).ended).toMatchObject(refusal("unauthorized"));
    expect(await watch(relay.url, relay.adminToken).ended).toMatchObject(refusal("forbidden"));
  });
});

describeWithPostgres("an attached agent's stream, with two replicas", () => {
  it("tells of mail that the other took, and opens there once its own has stopped", async () => {
    const { relay, ann, bob } = await openOffice(() => postgres({ migrated: true }));
    const replica = await relay.addReplica();
    const both = [relay.url, replica.url];
    const first = await hold(relay, ann, both);

    await new MusterClient({ url: replica.url, token: bob.token }).call("messages.send", { to: "ann", body: "Hello" });
    await expect.poll(() => first.onMail).toHaveBeenCalledOnce();
    await relay.stop();
    expect(await first.ended).toBeUndefined();

    const second = watch(both, ann.token);
    await expect.poll(() => second.onMail).toHaveBeenCalledOnce();
  });
});
