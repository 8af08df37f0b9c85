// The relay's processor time for everyday calls, with ten times the usual messages, tasks, agents and transcript.

import { messageBody } from "./support/muster.js";
import { processorMs } from "./support/processor-time.js";
import { interleave, median, ratioOf } from "./support/rounds.js";
import { repositoryId, startUsedRelay, tasksPerPlan } from "./support/used-relay.js";

const usualSizes = { messages: 2000, tasks: 50, attached: 30, working: 5, chunks: 500 };
const chosen = new RegExp(process.env.BENCH_CASES ?? "");
const rounds = 5;
const callsPerRound = 20;

/** The job is the same at both sizes, or else it is ten times as large. */
const flat = 2;
const inProportion = 10;
/** There are ten times as many to step through, but reading their messages would cost more than this. */
const eachConversation = 4;

/** A call that found nothing would be cheap at any size. */
async function read({ call, adminToken }, path, listed, token = adminToken) {
  const answer = await call(token, path);
  if (!(answer[listed]?.length > 0)) throw new Error(`${path} gave no ${listed}.`);
  return answer[listed];
}

function send({ call, ann }, to) {
  return call(ann.token, "/api/messages", { to, body: messageBody });
}

async function takeMail(relay) {
  const [{ id }] = await read(relay, "/api/inbox?limit=1", "messages", relay.bob.token);
  await relay.call(relay.bob.token, "/api/inbox/ack", { ids: [id] });
}

async function showStatus(relay) {
  await read(relay, `/api/plans?repositoryId=${repositoryId}&status=running`, "plans");
  await read(relay, `/api/plans/${relay.planId}`, "tasks");
}

async function attachAndLeave({ call, adminToken }) {
  const { token } = await call(adminToken, "/api/agents/attach", { name: "visitor" });
  await call(token, "/api/agents/me/leave", {});
}

function transcript(relay, query) {
  return read(relay, `/api/agents/${relay.turn.agentId}/transcript?${query}`, "entries");
}

/** Each has its name, the most that it may grow, the call, and how many a round makes if not the usual number. */
const calls = {
  Messages: [
    ["send", flat, (relay) => send(relay, relay.bob.name)],
    ["post to a channel", flat, (relay) => send(relay, "#design")],
    ["read and acknowledge", flat, takeMail],
    ["count the unread", flat, (relay) => read(relay, "/api/inbox/unread", "wakingFrom", relay.bob.token)],
    ["history with one", flat, (relay) => read(relay, "/api/messages?with=agent-1", "messages", relay.ann.token)],
    ["a channel's history", flat, (relay) => read(relay, "/api/messages?with=%23design", "messages", relay.bob.token)],
    ["the person's history", flat, (relay) => read(relay, "/api/messages", "messages")],
    ["an old thread", flat, (relay) => read(relay, `/api/messages?thread=${relay.rareId}`, "messages")],
    ["conversations", eachConversation, (relay) => read(relay, "/api/conversations", "conversations", relay.ann.token)],
    ["channels", flat, (relay) => read(relay, "/api/channels", "channels", relay.bob.token)],
    ["search, one match", flat, (relay) => read(relay, "/api/search?query=zeppelin", "messages", relay.bob.token)],
    ["search, all match", inProportion, (relay) => read(relay, "/api/search?query=rebase", "messages"), 3],
    ["the person's chats", inProportion, (relay) => read(relay, "/api/chats", "chats"), 3],
  ],
  Tasks: [
    [`a plan of ${tasksPerPlan}, to its end`, flat, (relay) => relay.runPlan(), 1],
    ["status", flat, showStatus],
    ["the latest plans", flat, (relay) => read(relay, "/api/plans?limit=20", "plans")],
    ["the latest submissions", flat, (relay) => read(relay, "/api/submissions?limit=20", "submissions")],
    ["the latest events", flat, (relay) => read(relay, "/api/activity?limit=50", "events")],
    ["an old plan's events", flat, (relay) => read(relay, `/api/activity?planId=${relay.planId}`, "events")],
    ["a plan's usage", flat, (relay) => read(relay, `/api/usage?planId=${relay.planId}`, "rows")],
    [
      "the overview",
      inProportion,
      ({ call, adminToken }) => call(adminToken, "/api/overview?since=2020-01-01T00:00:00Z"),
    ],
  ],
  Agents: [
    ["attach and leave", flat, attachAndLeave],
    ["a heartbeat", flat, ({ call, ann }) => call(ann.token, "/api/agents/me/heartbeat", {})],
    ["show one", flat, ({ call, adminToken, turn }) => call(adminToken, `/api/agents/${turn.agentId}`)],
    ["list all", inProportion, (relay) => read(relay, "/api/agents", "agents")],
    ["post to all", inProportion, (relay) => send(relay, "#general"), 5],
  ],
  Transcripts: [
    ["append", flat, (relay) => relay.append()],
    ["the tail", flat, (relay) => transcript(relay, "last=100")],
    ["the first page", flat, (relay) => transcript(relay, "after=0")],
    ["a task's log", flat, (relay) => read(relay, `/api/plans/${relay.planId}/logs?taskId=task-0`, "entries")],
  ],
};

async function timeOf(relay, call, count) {
  const before = processorMs(relay.pid);
  for (let made = 0; made < count; made += 1) await call(relay);
  return (processorMs(relay.pid) - before) / count;
}

export async function* tenTimes() {
  const usual = await startUsedRelay(usualSizes);
  const large = await startUsedRelay(Object.fromEntries(Object.entries(usualSizes).map(([key, n]) => [key, n * 10])));

  for (const [subject, ofSubject] of Object.entries(calls)) {
    for (const [what, atMost, call, count = callsPerRound] of ofSubject) {
      const name = `${subject}: ${what}`;
      if (!chosen.test(name)) continue;

      const times = await interleave(rounds, {
        usual: () => timeOf(usual, call, count),
        large: () => timeOf(large, call, count),
      });
      yield {
        name: `${name} (${median(times.usual).toFixed(1)} ms)`,
        ratio: ratioOf(times.large, times.usual),
        atMost,
      };
    }
  }
}
