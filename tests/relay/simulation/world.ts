// One plan on a real relay, with a simulated runner. A command is carried out in one step and reported in another,
// so anything can come between the two. Each command is held to the promises when the relay first hands it out.
import { expect } from "vitest";
import { openPlan } from "../support/plan.ts";
import { registerRunner } from "../support/runner.ts";
import { createExecutors } from "./executors.ts";
import { Repository } from "./repository.ts";

const queueKey = { repositoryId: "repo-1", target: "main" };
const slots = 32;

export async function openWorld(store, tasks, { changesOf, flakes = (_files) => false, land = {} }) {
  const limits = { writesPerSecond: 1_000_000 };
  const opened = await openPlan(store, tasks, { slots, concurrency: slots, limits, config: { land } });
  const { relay, plan } = opened;
  const repository = new Repository();
  const machine = createExecutors(repository, { changesOf, flakes });

  let { runner } = opened;
  let commands = [];
  let isPaused = false;
  const seen = new Set();
  const unreported = new Map();
  const knownGreen = new Set();

  const hasLanded = (submission) => repository.history().some(({ origin }) => origin === submission);

  function checkMove({ base, layers }) {
    const candidates = layers.map(({ candidate }) => repository.commits.get(candidate));
    expect(knownGreen, "the trees that the target may move to").toContain(candidates.at(-1).tree);

    for (const [index, { parent, origin }] of candidates.entries()) {
      expect(parent.id, "what a layer lies on").toBe(candidates[index - 1]?.id ?? base);
      expect(origin.id, "the submission in a layer").toBe(layers[index].submissionId);
      expect(origin.isCancelled, `${origin.taskId} is moved after its cancel`).toBeUndefined();
      expect(hasLanded(origin), `${origin.taskId} is moved twice`).toBe(false);
    }
  }

  function checkNewCommand({ type, input, lane }) {
    if (type.startsWith("landing.") && lane) expect(isPaused, `${type} is issued in a pause`).toBe(false);
    if (type === "landing.move") checkMove(input);
    if (type === "landing.check") {
      expect(knownGreen, "the trees that need no gate run").not.toContain(repository.commits.get(input.candidate).tree);
      for (let layer = repository.commits.get(input.candidate); layer.id !== input.base; layer = layer.parent) {
        expect(layer.origin.isCancelled, `${layer.origin.taskId} is gated after its cancel`).toBeUndefined();
      }
    }
    if (type === "agent.stop" && input.landed) {
      const { origin } = repository.commits.get(input.landed);
      expect(origin.workspaceId).toBe(input.workspaceId);
      expect(hasLanded(origin) || origin.isOnTargetAlready, `${origin.taskId} is cleared away as landed`).toBe(true);
    }
  }

  async function poll(running = [], waitMs = 0) {
    return (await runner.call("commands.poll", { running, withdrawing: [], waitMs })).commands;
  }

  async function refresh() {
    commands = await poll();
    for (const command of commands.filter(({ id }) => !seen.has(id))) {
      seen.add(command.id);
      checkNewCommand(command);
    }
  }

  async function report(command, end) {
    await runner.call("commands.finish", { commandId: command.id, end });
    unreported.delete(command.id);
    if (end.outcome === "passed") knownGreen.add(end.tree);
    await refresh();
  }

  /** An agent's call to hand in its work is answered only once the runner has pinned it. */
  async function callReady({ input, agentId }) {
    const { token, lost } = await runner.call("turns.begin", { turnId: input.turnId, needsToken: true });
    if (lost) return { outcome: "interrupted", text: "" };

    const end = machine.execute({ type: "turn.run", input, withdrawn: false });
    const pin = async () => {
      const find = async () => (await poll()).find((each) => each.agentId === agentId && !seen.has(each.id));
      await expect.poll(find, { interval: 1 }).toBeDefined();
      const submit = await find();
      await report(submit, machine.execute(submit));
    };
    await Promise.all([relay.as(token)("workspace.ready"), pin()]);
    return end;
  }

  await refresh();
  return {
    relay,
    plan,
    repository,
    ...machine,
    report,
    unreported,

    /** The first command of each lane, and those that have none. */
    runnable: () =>
      commands.filter((command) => {
        const isFirst = !command.lane || commands.find(({ lane }) => lane === command.lane) === command;
        return isFirst && (unreported.has(command.id) || !machine.isStillWatching(command));
      }),

    async carryOut(command) {
      const isAgent = command.type === "turn.run" && command.input.launch.provider !== "command" && !command.withdrawn;
      const end = isAgent ? await callReady(command) : machine.execute(command);
      unreported.set(command.id, end);
      return end;
    },

    async restartRunner() {
      unreported.clear();
      runner = await registerRunner(relay, { slots });
      await refresh();
    },

    async setPaused(paused) {
      await relay.call(paused ? "queues.pause" : "queues.resume", queueKey);
      isPaused = paused;
      await refresh();
    },

    async cancel(taskId) {
      await plan.cancel(taskId);
      const cancelled = [...machine.submissions.values()].filter((submission) => submission.taskId === taskId);
      for (const submission of cancelled) submission.isCancelled = true;
      await refresh();
    },

    /** For whatever else the person does. */
    async call(name, input) {
      await relay.call(name, input);
      await refresh();
    },
  };
}

/** Carries out and reports commands, oldest first, until none can go on. */
export async function runUntilIdle(world) {
  for (let step = 0; step < 2000; step += 1) {
    const [command] = world.runnable();
    if (!command) return;
    await world.report(command, world.unreported.get(command.id) ?? (await world.carryOut(command)));
  }
  throw new Error("The queue does not drain.");
}
