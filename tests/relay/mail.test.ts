import { expect, it } from "vitest";
import { join, mailbox, openOffice } from "./support/mail.ts";
import { refusal } from "./support/relay.ts";
import { describeOnBothStores } from "./support/stores.ts";
import { controlTime } from "./support/time.ts";

describeOnBothStores("mail", (store) => {
  it("is kept in order until it is acknowledged, across a restart, and the sender sees each step", async () => {
    const { relay, ann, bob } = await openOffice(store);
    const first = await ann.send("Bob", "one");
    await ann.send("@bob", "two");
    expect(await ann.states(first.id)).toEqual({ bob: "queued" });

    expect(await bob.inbox({ limit: 1 })).toMatchObject([{ id: first.id, from: "ann", body: "one" }]);
    expect(await ann.states(first.id)).toEqual({ bob: "presented" });
    await relay.restart();
    expect(await bob.bodies()).toEqual(["one", "two"]);

    expect(await ann.call("inbox.ack", { ids: [first.id] })).toEqual({ acknowledged: 0 });
    expect(await bob.call("inbox.ack", { ids: [first.id, first.id] })).toEqual({ acknowledged: 1 });
    expect(await ann.states(first.id)).toEqual({ bob: "acknowledged" });
    expect(await bob.bodies()).toEqual(["two"]);
  });

  it("is stored once when it is sent again with its key", async () => {
    const { relay, ann, bob } = await openOffice(store);
    const body = JSON.stringify({ to: "bob", body: "once", idempotencyKey: "k" });
    const post = async () => (await relay.request("/api/messages", { method: "POST", token: ann.token, body })).json();

    const [one, two] = await Promise.all([post(), post()]);
    expect(one.id).toBe(two.id);
    expect(await bob.bodies()).toEqual(["once"]);
  });

  it("keeps a body exactly as it was written", async () => {
    const { ann, bob } = await openOffice(store);
    const body = "  '; drop table messages; -- \r\n\x1b[2J 日本語 🎉 %_\\ \n";
    await ann.send("bob", body);
    expect(await bob.bodies()).toEqual([body]);
  });

  it("refuses a mistyped name with the near ones, reaches nobody else, and makes no inbox", async () => {
    const { relay, ann, cat } = await openOffice(store);

    await expect(ann.send(["cat", "bobb"], "hi")).rejects.toMatchObject({
      code: "not_found",
      hint: 'Did you mean "bob"?',
    });
    await expect(ann.send("#genral", "hi")).rejects.toMatchObject({
      code: "not_found",
      hint: 'Did you mean "#general"?',
    });
    await expect(ann.send("tag:bakend", "hi")).rejects.toMatchObject({ hint: 'Did you mean "backend"?' });
    await expect(ann.send(undefined, "hi")).rejects.toMatchObject(refusal("invalid_input"));
    await expect(ann.send("bob", " \n")).rejects.toMatchObject(refusal("invalid_input", "empty"));
    expect(await cat.inbox()).toEqual([]);
    expect(await (await join(relay, "bobb")).inbox()).toEqual([]);
  });

  it("reaches a group, a tag, a team and the person", async () => {
    const { ann, bob, cat, user } = await openOffice(store);
    await user.send("tag:backend", "tag");
    await ann.send("team:red", "team");
    await ann.send(["bob", "user", "tag:db"], "group");

    expect(await Promise.all([ann, bob, cat, user].map((reader) => reader.bodies()))).toEqual([
      ["tag"],
      ["tag", "group"],
      ["team"],
      ["group"],
    ]);
    expect((await bob.call("conversations.list")).conversations).toMatchObject([{ with: "ann,user" }]);
  });

  it("is broadcast by the person or a lead to the agents of one project", async () => {
    const { relay, ann, bob, user } = await openOffice(store);
    await relay.call("projects.create", { name: "other" });
    const stranger = await relay.as(relay.adminToken, "other")("agents.create", { name: "ann" });

    const { id } = await user.call("messages.broadcast", { body: "all hands" });
    await expect(ann.call("messages.broadcast", { body: "me too" })).rejects.toMatchObject(refusal("forbidden"));
    await ann.send(undefined, "here", { replyTo: id });

    expect(await bob.inbox()).toMatchObject([{ from: "user", to: "*", body: "all hands" }]);
    expect(await user.bodies()).toEqual(["here"]);
    expect(await mailbox(relay.as(stranger.token)).inbox()).toEqual([]);
    await expect(relay.as(stranger.token)("messages.get", { id })).rejects.toMatchObject(refusal("not_found"));
  });

  it("forms threads, takes reactions, and pages through history", async () => {
    const { ann, bob, cat } = await openOffice(store);
    const root = await ann.send(["bob", "cat"], "question");
    const aside = await ann.send(["bob", "cat"], "aside");
    const answer = await bob.send(undefined, "answer", { replyTo: root.id });
    await cat.send(undefined, "follow-up", { replyTo: answer.id });
    const list = async (input) => (await cat.call("messages.list", input)).messages.map(({ body }) => body);

    expect(await list({ thread: answer.id })).toEqual(["question", "answer", "follow-up"]);
    expect(await list({ with: "ann,bob", limit: 2 })).toEqual(["answer", "follow-up"]);
    expect(await list({ with: "bob,ann", before: aside.id })).toEqual(["question"]);
    expect(await list({ after: root.id, limit: 1 })).toEqual(["aside"]);

    for (const reader of [bob, bob, cat]) await reader.call("messages.react", { id: root.id, emoji: "👍" });
    await bob.call("messages.react", { id: root.id, emoji: "👍", remove: true });
    expect((await ann.call("messages.get", { id: root.id })).reactions).toEqual({ "👍": ["cat"] });
    expect(await ann.bodies()).toEqual(["answer", "follow-up"]);
  });

  it("goes to a channel's members and to those it mentions, and only a mention would wake", async () => {
    const { ann, bob, cat, user } = await openOffice(store);
    await ann.call("channels.create", { channel: "#Review", topic: "Looks" });
    await ann.call("channels.invite", { channel: "review", agent: "bob" });

    await ann.send("#review", "mail me at x@cat.example, and add @cat/types");
    expect(await bob.call("inbox.unread")).toMatchObject({ unread: 1, wakingFrom: [] });
    await ann.send("#review", "@Cat, and @user: thoughts? @nobody");
    expect(await cat.call("inbox.unread")).toMatchObject({ unread: 1, wakingFrom: ["ann"] });
    expect(await user.inbox()).toMatchObject([{ to: "#review" }]);

    await bob.call("channels.leave", { channel: "review" });
    await cat.call("channels.join", { channel: "review" });
    expect((await ann.send("#review", "later")).deliveries).toMatchObject([{ to: "cat" }]);
    expect(await cat.call("channels.topic", { channel: "review", topic: "New" })).toMatchObject({
      topic: "New",
      members: ["ann", "cat"],
    });
    await expect(bob.call("channels.create", { channel: "review" })).rejects.toMatchObject(refusal("name_taken"));
  });

  it("brings a reply in a channel to its author, though they are no member", async () => {
    const { ann, bob, cat, user } = await openOffice(store);
    await ann.call("channels.create", { channel: "review" });
    await cat.call("channels.join", { channel: "review" });
    const [bobs, users] = [await bob.send("#review", "One"), await user.send("#review", "Two")];
    await bob.call("channels.leave", { channel: "review" });

    const readersOf = async ({ id }) =>
      (await ann.call("messages.send", { replyTo: id, body: "Yes" })).deliveries.map(({ to }) => to);
    expect(await readersOf(bobs)).toEqual(["bob", "cat"]);
    expect(await readersOf(users)).toEqual(["user", "cat"]);
  });

  it("stops in an archived channel, whose history stays", async () => {
    const { ann, bob } = await openOffice(store);
    await ann.call("channels.create", { channel: "old" });
    await ann.send("#old", "for the record");

    await expect(bob.call("channels.archive", { channel: "old" })).rejects.toMatchObject(refusal("forbidden"));
    await ann.call("channels.archive", { channel: "old" });
    await expect(ann.send("#old", "more")).rejects.toMatchObject(refusal("wrong_state", "archived"));
    expect((await bob.call("channels.list")).channels).toMatchObject([
      { name: "#general", members: ["ann", "bob", "cat"] },
    ]);
    expect((await bob.call("messages.list", { with: "#old" })).messages).toHaveLength(1);
  });

  it("is read only by its participants and admins, by every door", async () => {
    const { relay, ann, bob, cat } = await openOffice(store);
    const { id } = await ann.send("bob", "a secret plan");
    await bob.call("messages.react", { id, emoji: "secret-nod" });
    await bob.drain();
    await ann.send("#general", "a public plan");

    async function everythingSeenBy(call, follow = {}) {
      const seen = await Promise.all([
        call("messages.list"),
        call("messages.list", { with: "ann,bob" }),
        call("messages.search", { query: "plan" }),
        call("activity.list", { after: "0", ...follow }),
        call("messages.get", { id }).catch(() => ({})),
        call("messages.list", { thread: id }).catch(() => ({})),
      ]);
      return seen.map((part) => JSON.stringify(part));
    }

    const tokenOf = async (role) => relay.as((await relay.call("tokens.create", { name: "bob", role })).token);
    for (const call of [relay.call, ann.call, bob.call]) {
      for (const part of await everythingSeenBy(call)) expect(part).toContain("a secret plan");
    }
    for (const [call, follow] of [[cat.call], [await tokenOf("viewer")], [await tokenOf("member"), { for: "bob" }]]) {
      const seen = (await everythingSeenBy(call, follow)).join();
      expect(seen).toContain("a public plan");
      expect(seen).not.toMatch(new RegExp(`secret|"${id}"`));
    }
    await expect(cat.call("messages.react", { id, emoji: "x" })).rejects.toMatchObject(refusal("not_found"));
    await expect(cat.send("ann", "me too", { replyTo: id })).rejects.toMatchObject(refusal("not_found"));
  });

  it("is found by all of its words, best match first, and a query is never syntax", async () => {
    const { ann, bob } = await openOffice(store);
    await bob.send("ann", "deploy, deploy: the deploy is what matters");
    await ann.send(
      "#general",
      `We might be deploying src/rate-limit.ts one day. ${"Other things come first. ".repeat(20)}`,
    );
    await ann.send("#general", "nothing to see");
    const find = async (query, more = {}) =>
      (await ann.call("messages.search", { query, ...more })).messages.map(({ from }) => from);

    expect(await find("Deploys")).toEqual(["bob", "ann"]);
    expect(await find("deploy limit")).toEqual(["ann"]);
    expect(await find("the")).toEqual(["bob"]);
    expect(await find("deploy", { with: "#general" })).toEqual(["ann"]);
    expect(await find("deploy", { from: "bob" })).toEqual(["bob"]);
    expect(await find("\"deploy* & (matters':")).toEqual(["bob"]);
    expect(await find("deploy OR nothing")).toEqual([]);
    expect(await find("!!")).toEqual([]);
  });

  it("is refused over its size limit, counted in bytes", async () => {
    const { relay, ann, bob } = await openOffice(store);
    const full = "é".repeat(128 * 1024);
    await ann.send("bob", full);

    const body = JSON.stringify({ to: "bob", body: `${full}!` });
    const response = await relay.request("/api/messages", { method: "POST", token: ann.token, body });
    expect(response.status).toBe(413);
    expect((await response.json()).error.message).toContain("256 KB");
    expect(await bob.bodies()).toEqual([full]);
  });

  it("gets 429 past a token's rate, while other tokens and reads go on", async () => {
    const { relay, ann, bob } = await openOffice(store, { writesPerSecond: 5 });
    const post = () =>
      relay.request("/api/messages", { method: "POST", token: ann.token, body: '{"to":"bob","body":"x"}' });

    const responses = await Promise.all(Array.from({ length: 7 }, post));
    expect(responses.map(({ status }) => status).sort()).toEqual([200, 200, 200, 200, 200, 429, 429]);
    expect(responses.find(({ status }) => status === 429).headers.get("retry-after")).toBe("1");
    await bob.send("ann", "still fine");
    expect(await ann.bodies()).toEqual(["still fine"]);
    expect(await bob.inbox()).toHaveLength(5);

    relay.clock.now += 1000;
    expect((await post()).status).toBe(200);
  });

  it("is deleted after its retention, unless somebody has still to acknowledge it", async () => {
    const { relay, ann, bob } = await openOffice(store, { retention: "2d" });
    await ann.send("cat", "old and unread");
    await ann.send("bob", "old and read");
    await bob.drain();
    const found = async () =>
      (await relay.call("messages.search", { query: "and" })).messages.map(({ body }) => body).sort();
    expect(await found()).toHaveLength(2);

    relay.clock.now += 24 * 3_600_000;
    await ann.send("bob", "new and read");
    await bob.drain();
    relay.clock.now += 25 * 3_600_000;

    await expect.poll(found).toEqual(["new and read", "old and unread"]);
    expect(await relay.store.dump()).not.toContain("old and read");
    expect((await relay.events()).filter(({ type }) => type === "message.sent")).toHaveLength(2);
  });

  it("carries the person's answer to a question", async () => {
    const { relay, ann } = await openOffice(store);
    const { id } = await ann.call("questions.ask", { question: "Which port?", choices: ["80", "8080"] });
    expect((await relay.call("requests.list")).requests).toMatchObject([
      { id, kind: "question", title: "ann asks: Which port?" },
    ]);

    await relay.call("requests.answer", { requestId: id, decision: "approved", message: "8080" });
    expect(await ann.inbox()).toMatchObject([{ from: "user", body: expect.stringMatching(/Which port\?[\s\S]*8080/) }]);
  });

  it("waits for an attached agent that has gone silent, and passes to its namesake", async () => {
    const { relay, ann } = await openOffice(store);
    const wait = await controlTime(relay);
    const first = await join(relay, "claude-app", {}, "agents.attach");
    const second = await join(relay, "claude-app", {}, "agents.attach");
    expect([first.name, second.name]).toEqual(["claude-app", "claude-app-2"]);
    await expect(join(relay, "claude-app", { exact: true }, "agents.attach")).rejects.toMatchObject(
      refusal("name_taken"),
    );
    expect((await ann.send(first.name, "one")).deliveries[0].note).toContain("cannot be woken");

    for (let step = 0; step < 4; step += 1) {
      await second.call("agents.heartbeat", { wakeable: true });
      await wait(16);
    }
    await expect
      .poll(async () => (await relay.call("agents.list")).agents.filter(({ online }) => online))
      .toMatchObject([{ name: second.name, wakeable: true }]);
    expect((await ann.send([first.name, second.name], "two")).deliveries.map(({ note }) => note)).toEqual([
      expect.stringContaining("offline"),
      undefined,
    ]);

    const heir = await join(relay, "claude-app", {}, "agents.attach");
    expect(await heir.bodies()).toEqual(["one", "two"]);
    await expect(first.inbox()).rejects.toMatchObject(refusal("unauthorized"));
  });
});
