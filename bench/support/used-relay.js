// A relay that has been in use, filled through its API: with agents, mail, finished plans and one long transcript.

import pLimit from "p-limit";
import { registerInstantRunner } from "./instant-runner.js";
import { messageBody, startMuster } from "./muster.js";
import { waitFor } from "./scratch.js";

export const repositoryId = "repository-1";
export const tasksPerPlan = 5;
const callsAtOnce = 32;
const never = new Promise(() => {});

function inParallel(count, work) {
  return pLimit(callsAtOnce).map(Array.from({ length: count }), (_, index) => work(index));
}

async function startWorking(muster) {
  const openTurns = [];
  let stopped = 0;
  let holdsTurns = false;
  let failure;

  async function duringTurn({ id, agentId, input }, token) {
    const tokens = { inputTokens: 90_000, cachedTokens: 60_000, outputTokens: 4000 };
    const readings = [{ ...tokens, model: "claude-sonnet-4-6", costUsd: 0.25 }];
    await muster.call(token, `/api/runner/turns/${input.turnId}/report`, { readings });
    if (!holdsTurns) return;

    openTurns.push({ commandId: id, agentId, token });
    await never;
  }

  function stopAgent() {
    stopped += 1;
    return { outcome: "stopped", savedRef: null, keptBecause: null };
  }

  const options = { duringTurn, otherEnds: { "agent.stop": stopAgent }, waitMs: 20_000 };
  const runner = await registerInstantRunner(muster, 1000, options);
  runner
    .workUntil(() => false)
    .catch((error) => {
      failure = error;
    });

  async function startPlan(size, hasGoneFarEnough) {
    const tasks = Array.from({ length: size }, (_, index) => ({ id: `task-${index}`, prompt: `Port module ${index}` }));
    const config = { target: "main", gate: "npm test", provider: "claude" };
    const input = { repositoryId, runnerId: runner.id, config, plan: { concurrency: size, tasks } };
    const { id } = await muster.call(muster.adminToken, "/api/plans", input);

    await waitFor("a plan", () => failure ?? hasGoneFarEnough());
    if (failure) throw failure;
    return id;
  }

  return {
    /** Resolves with its id once every task has landed. */
    runPlan() {
      const due = stopped + tasksPerPlan;
      return startPlan(tasksPerPlan, () => stopped === due);
    },

    /** Starts agents that stay in their turns, and gives the first one's. */
    async holdTurns(count) {
      holdsTurns = true;
      await startPlan(count, () => openTurns.length === count);
      holdsTurns = false;
      return openTurns[0];
    },
  };
}

export async function startUsedRelay({ messages, tasks, attached, working, chunks }, postgresUrl) {
  const muster = await startMuster(postgresUrl);
  const { adminToken, call } = muster;
  const { runPlan, holdTurns } = await startWorking(muster);

  let planId;
  for (let run = 0; run < tasks; run += tasksPerPlan) planId = await runPlan();
  const turn = await holdTurns(working);

  let appended = 0;
  function append() {
    const entry = { kind: "text", at: new Date().toISOString(), text: messageBody };
    appended += 1;
    const chunk = { chunkId: `chunk-${appended}`, entries: [entry, entry, entry, entry] };
    return call(turn.token, `/api/runner/commands/${turn.commandId}/logs`, chunk);
  }
  await inParallel(chunks, append);

  // Half of the mail is between two agents, a quarter goes to the person, and a quarter is in a channel of those two.
  const [ann, bob, ...others] = await inParallel(attached, (index) => muster.addAgent(`agent-${index}`));
  await call(ann.token, "/api/channels", { channel: "design" });
  await call(bob.token, "/api/channels/design/join", {});
  const { id: rareId } = await call(ann.token, "/api/messages", { to: bob.name, body: "Mind the zeppelin." });
  await inParallel(messages, (index) => {
    const [from, to] = [
      [ann, bob.name],
      [bob, ann.name],
      [others[index % others.length], "user"],
      [ann, "#design"],
    ][index % 4];
    return call(from.token, "/api/messages", { to, body: messageBody });
  });

  // A search leaves the relay with nothing to index.
  await call(adminToken, "/api/search?query=zeppelin");
  return { ...muster, ann, bob, rareId, planId, turn, append, runPlan };
}
