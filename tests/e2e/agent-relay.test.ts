import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { api, attach, onRoster } from "../support/attached.ts";
import { isFullRun } from "../support/full-run.ts";
import { bareMachine } from "../support/machine.ts";

const signatures = `
  create_workspace(name) set_workspace_key(workspace_key) register_agent(name,type?,persona?,metadata?)
  list_agents(status?) create_channel(name,topic?) list_channels(include_archived?) join_channel(channel)
  leave_channel(channel) archive_channel(channel) invite_to_channel(channel,agent) set_channel_topic(channel,topic)
  post_message(channel,text,attachments?,mode?) list_messages(channel,limit?,before?,after?)
  reply_to_thread(message_id,text) get_message_thread(message_id,limit?) send_dm(to,text,mode?,attachments?)
  send_group_dm(participants,text,name?) list_dms() add_reaction(message_id,emoji) remove_reaction(message_id,emoji)
  search_messages(query,channel?,from?,limit?) check_inbox(limit?) mark_message_read(message_id)
  get_message_readers(message_id) spawn(name,cli?,task?,persona?,model?,channels?,target_node?,cwd?)
  add_agent(name,cli,task,channel?,persona?,model?,exit_after_task?) remove_agent(name,reason?)
  query_nodes(capability?,name?)`;

function migrant(machine, env = {}, cwd = undefined) {
  return attach(machine, { args: ["--tools", "agent-relay"], env, cwd });
}

async function migrants(machine, ...names) {
  const agents = await Promise.all(names.map((name) => migrant(machine, { RELAY_AGENT_NAME: name })));
  await Promise.all(agents.map((agent) => agent.call("list_agents")));
  return agents;
}

function bodies({ messages }) {
  return messages.map(({ body }) => body);
}

test("lists agent-relay's tools with their parameters", async () => {
  const { tools } = await (await migrant(bareMachine(), { MUSTER_MCP_CHECK: "1" })).mcp.listTools();

  const listed = tools.map(({ name, inputSchema: { properties = {}, required = [] } }) => {
    const parameters = Object.keys(properties).map((key) => (required.includes(key) ? key : `${key}?`));
    return `${name}(${parameters})`;
  });
  expect(listed).toEqual(signatures.trim().split(/\s+/));
  expect(JSON.stringify({ tools }).length).toBeLessThan(12_000);
});

test("holds a conversation in a channel", async () => {
  const [alice, bob] = await migrants(bareMachine(), "Alice", "Bob");
  const channel = "review";

  await alice.call("create_channel", { name: channel, topic: "Diffs" });
  await alice.call("invite_to_channel", { channel, agent: "Bob" });
  expect((await bob.call("leave_channel", { channel })).members).toEqual(["alice"]);
  expect((await bob.call("join_channel", { channel: "#review" })).members).toEqual(["alice", "bob"]);
  expect((await bob.call("set_channel_topic", { channel, topic: "Big diffs" })).topic).toBe("Big diffs");

  const { id } = await alice.call("post_message", { channel, text: "The parser is ready", attachments: [] });
  await bob.call("reply_to_thread", { message_id: id, text: "The parser looks fine" });
  await bob.call("post_message", { channel: "general", text: "Another parser" });
  expect(bodies(await bob.call("get_message_thread", { message_id: id }))).toHaveLength(2);
  expect(bodies(await bob.call("list_messages", { channel, after: id, limit: 1000 }))).toEqual([
    "The parser looks fine",
  ]);
  expect(bodies(await alice.call("search_messages", { query: "parser", channel, from: "Bob" }))).toEqual([
    "The parser looks fine",
  ]);

  expect((await bob.call("add_reaction", { message_id: id, emoji: "👍" })).reactions).toEqual({ "👍": ["bob"] });
  expect((await bob.call("remove_reaction", { message_id: id, emoji: "👍" })).reactions).toEqual({});

  await alice.call("archive_channel", { channel });
  expect((await bob.call("list_channels")).channels).toHaveLength(1);
  expect((await bob.call("list_channels", { include_archived: true })).channels).toHaveLength(2);
});

test("delivers direct mail once, whether or not the prompt marks it as read", async () => {
  const [alice, bob, carol] = await migrants(bareMachine(), "Alice", "Bob", "Carol");
  const readers = async ({ id }) => (await alice.call("get_message_readers", { message_id: id })).readers;

  const direct = await alice.call("send_dm", { to: "Bob", text: "For you", mode: "steer" });
  const group = await alice.call("send_group_dm", { participants: ["Bob", "Carol"], text: "For both", name: "Us" });
  expect(await readers(direct)).toEqual([]);
  expect((await bob.attempt("list_dms")).text).toMatch(/"alice,carol".*Unread mail: 2. check_inbox reads it/s);

  expect(bodies(await bob.call("check_inbox", { limit: 1 }))).toEqual(["For you"]);
  expect(await bob.call("mark_message_read", { message_id: direct.id })).toMatchObject({ read: true });
  expect(bodies(await bob.call("check_inbox"))).toEqual(["For both"]);
  expect(bodies(await bob.call("check_inbox"))).toEqual([]);
  expect(await readers(group)).toEqual(["bob"]);

  await carol.call("mark_message_read", { message_id: group.id });
  expect(bodies(await carol.call("check_inbox"))).toEqual([]);
  expect((await alice.attempt("send_dm", { to: "Bob" })).text).toContain("text: This is required.");
  expect((await alice.attempt("send_dm", { to: "Bop", text: "Hi" })).text).toContain('Did you mean "bob"?');
});

test("passes attachments on as artifacts", async () => {
  const machine = bareMachine();
  const [alice, bob] = await migrants(machine, "Alice", "Bob");
  const { id } = await machine.json("artifacts", "put", machine.write("notes.txt", "Notes"));

  await alice.call("send_dm", { to: "Bob", text: "See these", attachments: [id] });

  expect((await bob.call("check_inbox")).messages).toMatchObject([{ attachments: [{ id }] }]);
});

test.runIf(isFullRun)(
  "registers by name, in a workspace that the folder then remembers and another agent can join",
  async () => {
    const machine = bareMachine();
    const first = await migrant(machine, { RELAY_SKIP_BOOTSTRAP: "1" });
    expect((await first.attempt("check_inbox")).text).toContain("Call register_agent first.");
    expect((await machine.json("agents")).agents).toEqual([]);

    const { workspace_key } = await first.call("create_workspace", { name: "Big Launch" });
    await first.call("register_agent", { name: "Lead", type: "human", persona: "Plans", metadata: { shift: 1 } });
    const second = await migrant(machine, { RELAY_AGENT_NAME: "Worker" }, machine.env.TMPDIR);
    await second.call("set_workspace_key", { workspace_key });

    expect(await onRoster(machine, "lead")).toMatchObject({ tags: ["human"], about: 'Plans {"shift":1}' });
    expect((await machine.json("projects")).current).toBe("big-launch");
    await second.call("register_agent", { name: "Tester" });
    const names = async (status) => (await first.call("list_agents", { status })).agents.map(({ name }) => name).sort();
    expect(await names("online")).toEqual(["lead", "tester"]);
    expect(await names("offline")).toEqual(["worker"]);
    expect((await second.attempt("set_workspace_key", { workspace_key: "typo" })).text).toContain("no project");
  },
);

test.runIf(isFullRun)("puts agents that share one of agent-relay's keys in a project of their own", async () => {
  const machine = bareMachine();
  const [one, two] = await Promise.all(
    ["One", "Two"].map((name) =>
      migrant(machine, { RELAY_WORKSPACE_KEY: "rk_live_shared", RELAY_AGENT_NAME: name, RELAY_AGENT_TYPE: "human" }),
    ),
  );
  await two.call("check_inbox");

  await one.call("send_dm", { to: "tag:human", text: "Hello" });

  expect(bodies(await two.call("check_inbox"))).toEqual(["Hello"]);
  expect((await machine.json("agents")).agents).toEqual([]);
});

test("keeps a strict name, and takes no other while it is in use", async () => {
  const machine = bareMachine();
  const env = { RELAY_AGENT_NAME: "Fixed", RELAY_STRICT_AGENT_NAME: "true" };
  const first = await migrant(machine, env);
  expect(await first.call("register_agent", { name: "Other" })).toMatchObject({ name: "fixed" });

  const second = await migrant(machine, env);
  expect((await second.attempt("check_inbox")).text).toContain('The name "fixed" is taken');

  await first.mcp.close();
  expect(await second.call("register_agent", { name: "Fixed" })).toMatchObject({ name: "fixed" });
});

test.runIf(isFullRun)(
  "reaches another machine's relay with a member's token as the key, or with an agent's own token",
  async () => {
    const [server, laptop] = [bareMachine(), bareMachine()];
    const { url } = await server.json("up", "--port=0");
    const member = await api(server, "POST", "/api/tokens", { name: "laptop", role: "member" });
    const { token } = await api(server, "POST", "/api/agents", { name: "bot" });

    const guest = await migrant(laptop, { RELAY_BASE_URL: url, RELAY_WORKSPACE_KEY: member.token });
    const bot = await migrant(laptop, { RELAY_BASE_URL: url, RELAY_AGENT_TOKEN: token });
    await guest.call("send_dm", { to: "bot", text: "Hello" });

    expect(bodies(await bot.call("check_inbox"))).toEqual(["Hello"]);
    await bot.mcp.close();
    expect(await api(server, "GET", "/api/inbox", undefined, token)).toEqual({ messages: [] });

    const stale = await migrant(laptop, { RELAY_BASE_URL: url, RELAY_AGENT_TOKEN: "at_live_old" });
    expect((await stale.attempt("check_inbox")).text).toContain("RELAY_AGENT_TOKEN is not the token of an agent");
  },
);

test("sends this home's token to RELAY_BASE_URL only when that is this home's relay", async () => {
  const machine = bareMachine();
  const { url } = await machine.json("up", "--port=0");
  let requests = 0;
  const stranger = createServer((_request, response) => {
    requests += 1;
    response.end();
  });
  await once(stranger.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => stranger.close());

  const leftOver = await migrant(machine, { RELAY_BASE_URL: `http://127.0.0.1:${stranger.address().port}` });
  const own = await migrant(machine, { RELAY_BASE_URL: `${url}/` });

  expect((await leftOver.attempt("check_inbox")).text).toContain("or unset RELAY_BASE_URL");
  expect(requests).toBe(0);
  expect(await own.call("check_inbox")).toEqual({ messages: [] });
});
