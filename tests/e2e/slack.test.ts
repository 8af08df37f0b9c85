import { expect, test } from "vitest";
import { parse } from "yaml";
import { MusterClient } from "../../src/client/index.ts";
import { exampleIn } from "../support/doc-examples.ts";
import { isFullRun } from "../support/full-run.ts";
import { bareMachine, eventually } from "../support/machine.ts";
import { channel, openSlack, users } from "../support/slack.ts";

async function openBridge() {
  const machine = bareMachine();
  const slack = await openSlack();
  const { token } = await machine.json("connectors", "add", "slack", "--channel", "team", "--post", "--answer", "all");
  const agent = await machine.client().call("agents.create", { name: "ann" });
  const ann = (name, input = {}) =>
    new MusterClient({ ...machine.service("relay"), token: agent.token }).call(name, input);

  // Every start has the stand-in's address, so the SDK never falls back on Slack's.
  const launch = (env = {}, id = channel) =>
    machine.start(["slack", id, "--answerer", users.ada], { env: { ...slack.env, MUSTER_TOKEN: token, ...env } });
  const isLive = async () => (await machine.client().call("connectors.list", {})).connectors[0].live;

  return {
    machine,
    slack,
    ann,
    launch,
    isLive,
    async start() {
      const bridge = launch();
      await expect.poll(() => bridge.stdout + bridge.stderr).toContain("#team is bridged");
      return bridge;
    },
    postWith: (words) => eventually(() => slack.posts.find(({ text }) => text.includes(words))),
    fromSlack: async () =>
      (await ann("messages.list", { with: "#team", limit: 200 })).messages.filter(({ from }) => from === "slack"),
  };
}

test("a channel and its threads cross to Slack and back, and only a listed user answers requests", async () => {
  const { machine, slack, ann, launch, start, isLive, postWith, fromSlack } = await openBridge();
  slack.say(users.ada, "From before the bridge");
  const bridge = await start();
  await expect.poll(isLive).toBe(true);
  expect(await launch().done).toMatchObject({ code: 1, stderr: expect.stringContaining("Another `muster slack`") });

  const root = await ann("messages.send", { to: "#team", body: "Ready <!channel> & <https://example.com|here>" });
  const rootPost = await postWith("Ready");
  expect(JSON.stringify(rootPost)).not.toContain("<");
  expect(rootPost.blocks[1].text).toMatchObject({
    type: "plain_text",
    text: expect.stringContaining("&lt;!channel&gt;"),
  });

  const words = `@ann ask <@${users.eve}> if a &lt; b in <http://notes.md|notes.md>, see <https://example.com|this>`;
  slack.announce(slack.say(users.ada, words, rootPost));
  slack.announce({ type: "message", ts: "1.000001", user: users.ada, text: "Elsewhere", channel: "C0OTHER00" });
  const topic = slack.say(users.eve, "A new topic");
  await expect
    .poll(fromSlack)
    .toMatchObject([
      { thread: root.id, body: "ada in Slack: @ann ask eve if a < b in notes.md, see this (https://example.com)" },
      { body: "eve in Slack: A new topic" },
    ]);
  expect((await ann("inbox.unread")).wakingFrom).toEqual(["slack"]);
  await ann("messages.send", { replyTo: (await fromSlack())[1].id, body: `On that: ${"&".repeat(20_000)}` });
  const long = await postWith("On that");
  expect(long.thread_ts).toBe(topic.ts);
  expect(JSON.stringify(long.blocks.at(-1))).toContain("The whole of msg-");

  const question = await ann("questions.ask", { question: "Which colour?" });
  const asked = await postWith("Which colour?");
  slack.say(users.eve, "Red", asked);
  slack.press(users.eve, asked, "Deny");
  await expect.poll(() => slack.ephemerals).toMatchObject(Array(2).fill({ user: users.eve }));
  expect(await machine.requests()).toMatchObject([{ id: question.id }]);
  slack.say(users.ada, "Blue", asked);
  await expect.poll(() => JSON.stringify(asked.blocks)).toMatch(/\*approved\*.*Blue/);
  expect((await ann("inbox.read")).messages.at(-1)).toMatchObject({
    from: "user",
    body: expect.stringContaining("Blue"),
  });

  // Twelve steps wait for approval at once, and Slack is shown ten.
  machine.git("init", "--quiet", "--initial-branch=main");
  machine.commit({ "muster.yaml": "gate: 'true'\n" });
  await machine.runPlan(
    { concurrency: 12, tasks: Array.from({ length: 12 }, (_, n) => ({ id: `go-${n}`, approval: "Ship it?" })) },
    "--detach",
  );
  const open = () => slack.posts.filter(({ blocks }) => blocks.some(({ type }) => type === "actions"));
  await expect.poll(() => JSON.stringify(open().at(-1) ?? "")).toContain("Behind it: 2 requests");
  expect(open()).toHaveLength(10);
  slack.press(users.ada, open()[0], "Approve");
  slack.say(users.ada, "Deny: not on a Friday", open()[1]);
  await expect.poll(() => slack.posts.filter(({ text }) => text.includes("go-"))).toHaveLength(12);
  expect(open()).toHaveLength(10);

  const { events } = await machine.client().call("activity.list", { after: "0", limit: 1000 });
  expect(events.filter(({ type }) => type === "request.closed").map(({ data }) => [data.status, data.message])).toEqual(
    [
      ["approved", "Blue"],
      ["approved", null],
      ["denied", "not on a Friday"],
    ],
  );
  expect(events.find(({ type }) => type === "connector.answered").text).toContain(`ada (${users.ada})`);
  expect(await fromSlack()).toHaveLength(2);
  expect(slack.posts).toHaveLength(15);

  await machine.json("cancel");
  await machine.runPlan([{ id: "long", approval: "Read all of this. ".repeat(700) }], "--detach");
  const buttons = (await postWith("long:")).blocks.find(({ type }) => type === "actions").elements;
  expect(buttons.map(({ text }) => text.text)).toEqual(["Deny"]);
  await expect.poll(open).toHaveLength(1);
  await expect.poll(() => slack.unacknowledged.size).toBe(0);

  bridge.child.kill("SIGTERM");
  expect((await bridge.done).code).toBe(0);
  await expect.poll(isLive).toBe(false);
});

test.runIf(isFullRun)(
  "nothing is lost or doubled when the bridge is killed, or Slack or the relay goes away",
  async () => {
    const { machine, slack, ann, start, postWith, fromSlack } = await openBridge();
    const send = (body, more = { to: "#team" }) => ann("messages.send", { body, ...more });
    const heard = async () => (await fromSlack()).map(({ body }) => body.replace("ada in Slack: ", ""));
    const first = await start();

    slack.faults["chat.postMessage"] = ["rate limit", "internal_error", "lose the answer"];
    const root = await send("one");
    const rootPost = await postWith("one");

    // Slack has taken the reply, and the bridge dies before it knows.
    slack.faults["chat.postMessage"] = ["never answer"];
    await send("two", { replyTo: root.id });
    await postWith("two");
    first.child.kill("SIGKILL");
    await first.done;

    await send("three");
    slack.say(users.ada, "a reply", rootPost);
    for (const number of [1, 2, 3, 4]) slack.say(users.ada, `missed ${number}`);
    const second = await start();
    await postWith("three");

    slack.faults["apps.connections.open"] = ["lose the answer"];
    slack.refresh();
    slack.say(users.ada, "between sockets");
    await expect.poll(heard).toContain("between sockets");

    // Slack may refuse a bot a channel's threads. The reply has come as an event all the same.
    slack.faults["conversations.replies"] = ["missing_scope"];
    slack.say(users.ada, "a second reply", rootPost);
    await expect.poll(heard).toContain("a second reply");
    slack.refresh();
    await expect.poll(() => second.stdout).toContain("will not show a thread (missing_scope)");

    await machine.json("down");
    slack.say(users.ada, "while the relay was down");
    await expect.poll(() => second.stdout).toContain("Cannot pass on");
    await machine.json("up");
    slack.faults["chat.postMessage"] = ["msg_blocks_too_long"];
    const refused = await send("too much");
    await send("four");
    await postWith("four");

    const missed = ["missed 1", "missed 2", "missed 3", "missed 4"];
    await expect
      .poll(heard)
      .toEqual(["a reply", ...missed, "between sockets", "a second reply", "while the relay was down"]);
    expect((await fromSlack())[0].thread).toBe(root.id);
    expect(slack.posts.map(({ text }) => text)).toEqual([
      ...["ann: one", "ann: two", "ann: three"],
      `Slack would not take ${refused.id}. It is in Muster.`,
      "ann: four",
    ]);

    await machine.json("connectors", "remove", "slack");
    expect(await second.done).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("refuses the connector's token"),
    });
  },
);

test.runIf(isFullRun)("rate limits and a locked thread hold the bridge up, and never stop it", async () => {
  const { slack, ann, start, postWith, fromSlack } = await openBridge();
  for (let number = 0; number < 7; number += 1) slack.say(users.ada, `Old ${number}`);

  // History has three pages, and Slack never allows three calls in a row.
  slack.faults["conversations.history"] = Array(100).fill([undefined, undefined, "rate limit"]).flat();
  await start();
  slack.faults["conversations.history"] = [];
  const topic = slack.say(users.ada, "A topic");
  await expect.poll(fromSlack).toHaveLength(1);

  slack.faults["chat.postMessage"] = ["rate_limited", "restricted_action_thread_locked"];
  await ann("messages.send", { replyTo: (await fromSlack())[0].id, body: "Too late for the thread" });
  expect((await postWith("Too late")).thread_ts).toBeUndefined();
  await ann("messages.send", { replyTo: (await fromSlack())[0].id, body: "Unlocked" });
  expect((await postWith("Unlocked")).thread_ts).toBe(topic.ts);
  expect(slack.posts).toHaveLength(2);
});

test.runIf(isFullRun)(
  "a wrong token or channel stops the bridge with the next step, and the docs have its manifest",
  async () => {
    const { machine, launch } = await openBridge();
    const failure = (code, words) => ({ code, stderr: expect.stringContaining(words) });

    expect(await launch({}, "general").done).toMatchObject(failure(2, "not the id of a Slack channel"));
    expect(await launch({ MUSTER_TOKEN: "" }).done).toMatchObject(failure(2, "does not hold a connector's token"));
    expect(await launch({}, "C0MISSING").done).toMatchObject(failure(1, "/invite"));
    expect(await launch({ MUSTER_SLACK_APP_TOKEN: "xapp-wrong" }).done).toMatchObject(failure(1, "invalid_auth"));
    expect(await machine.json("slack", "manifest")).toEqual(parse(exampleIn("connectors.md", "yaml")));
  },
);
