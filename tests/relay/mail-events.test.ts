import { once } from "node:events";
import { get } from "node:http";
import { createParser } from "eventsource-parser";
import { expect, it, onTestFinished } from "vitest";
import { MusterClient } from "../../src/client/index.ts";
import { openOffice } from "./support/mail.ts";
import { describeOnBothStores } from "./support/stores.ts";

/** An event stream that reads nothing until `resume` is called. */
async function openStream(relay, token, query, headers = {}) {
  const request = get(`${relay.url}/api/events?${query}`, {
    agent: false,
    headers: { authorization: `Bearer ${token}`, ...headers },
  });
  onTestFinished(() => request.destroy());
  const [response] = await once(request, "response");
  const stream = { mail: [], lastId: undefined, isClosed: false, resume: () => response.resume() };

  const parser = createParser({
    onEvent({ id, data }) {
      const event = JSON.parse(data);
      stream.lastId = id;
      if (event.type === "message.sent") stream.mail.push(event.data);
    },
  });
  response
    .pause()
    .setEncoding("utf8")
    .on("data", parser.feed)
    .on("error", () => {});
  response.on("close", () => Object.assign(stream, { isClosed: true }));
  return stream;
}

describeOnBothStores("mail as events", (store) => {
  it("reaches each recipient's stream whole, and nobody else's", async () => {
    const { relay, ann, bob } = await openOffice(store);
    const streams = [
      await openStream(relay, bob.token, "for=bob"),
      await openStream(relay, relay.adminToken, "for=user"),
    ];
    for (const stream of streams) stream.resume();

    await ann.send("cat", "not for them");
    const { id } = await ann.send(["bob", "user"], "for both");
    for (const stream of streams)
      await expect.poll(() => stream.mail).toMatchObject([{ id, from: "ann", body: "for both" }]);
  });

  it("cuts off a reader that has stopped reading, which resumes with nothing missed", async () => {
    const { relay, ann, bob } = await openOffice(store, { slowReader: "1ms" });
    const slow = await openStream(relay, bob.token, "for=bob");
    const sent = [];
    // Far more than the socket's buffers hold.
    for (let index = 0; index < 100; index += 1) sent.push((await ann.send("bob", "x".repeat(250_000))).id);

    slow.resume();
    await expect.poll(() => slow.isClosed).toBe(true);
    expect(slow.mail.length).toBeLessThan(sent.length);

    const received = slow.mail.map(({ id }) => id);
    const client = new MusterClient({ url: relay.url, token: bob.token });
    for await (const { type, data } of client.events({ after: slow.lastId })) {
      if (type === "message.sent" && received.push(data.id) === sent.length) break;
    }
    expect(received).toEqual(sent);
  });

  it("comes through the client's iterator once each, across restarts, until it is aborted", async () => {
    const { relay, ann, bob } = await openOffice(store);
    const stop = new AbortController();
    const { cursor } = await bob.call("activity.list");
    const bodies = [];
    const following = (async () => {
      const client = new MusterClient({ url: relay.url, token: bob.token });
      for await (const { data } of client.events({ after: cursor, signal: stop.signal })) bodies.push(data.body);
    })();

    for (const body of ["one", "two", "three"]) {
      await ann.send("bob", body);
      await relay.restart();
    }
    await expect.poll(() => bodies).toEqual(["one", "two", "three"]);
    stop.abort();
    await following;
  });
});
