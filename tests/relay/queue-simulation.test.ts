// The landing queue under random work, a meddling person and crashes. simulation/world.ts checks each command.
import { expect, it, onTestFailed } from "vitest";
import { isOpen } from "../../src/protocol/statuses.ts";
import { isFullRun } from "../support/full-run.ts";
import { describeWithPostgres } from "../support/postgres.ts";
import { randomFrom, seeds } from "../support/seeds.ts";
import { faultsOf } from "./simulation/repository.ts";
import { openWorld, runUntilIdle } from "./simulation/world.ts";
import { agentTask, commandTask } from "./support/plan.ts";
import { postgres, sqlite } from "./support/stores.ts";

const taskIds = Array.from({ length: 10 }, (_, index) => `t${index}`);
const stormySteps = 400;
const broken = { outcome: "error", reason: "The disk is full." };

/** What each kind of task writes. An agent whose work comes back mends it at its second try. */
const kinds = {
  good: (id) => ({ [id]: "good" }),
  bad: (id, turn) => ({ [id]: turn < 2 ? "bad" : "good" }),
  flaky: (id) => ({ [id]: "flaky" }),
  clashing: (id) => ({ shared: id }),
  twin: () => ({ twin: "the same change" }),
  left: (id) => ({ [id]: "good", left: "yes" }),
  right: (id) => ({ [id]: "good", right: "yes" }),
  repairing: (id) => ({ [id]: "good", outside: "" }),
};
const mix = [...Object.keys(kinds), "good", "good", "good", "bad", "clashing", "clashing", "twin"];

function allowRefusal(error) {
  if (error.code !== "wrong_state") throw error;
}

/** What can come between any two steps of the runner. */
function upsets(world, { pick, below }, waived) {
  const { relay, plan, repository } = world;

  return {
    "restart the relay": () => relay.restart(),
    "restart the runner": () => world.restartRunner(),
    "commit outside": () => repository.commitOutside({ [pick(["notes", "shared"])]: `version ${below(1000)}` }),
    "break the target": () => repository.commitOutside({ outside: "bad" }),
    "repair the target": () => repository.repair(),
    "edit files": () => [pick(taskIds), pick([...taskIds, "shared"])].map((path) => repository.edited.add(path)),
    "drop the edits": () => repository.edited.clear(),
    pause: () => world.setPaused(true),
    resume: () => world.setPaused(false),
    cancel: () => world.cancel(pick(taskIds)),
    async "cancel what is under way"() {
      const { submissions } = await relay.call("submissions.list");
      const submission = pick(submissions.filter(({ status }) => status === "gating" || status === "moving"));
      if (submission) await world.cancel(submission.taskId);
    },
    async bump() {
      const submission = pick([...world.submissions.values()]);
      if (submission) await world.call("submissions.bump", { submissionId: submission.id });
    },
    async retry() {
      const task = pick((await plan.view()).tasks.filter(({ status }) => status === "cancelled"));
      if (task) await world.call("plans.retry", { planId: plan.id, taskId: task.id });
    },
    async "answer a request"() {
      const request = pick((await plan.view()).requests);
      if (request) await answer(world, request, pick(["approved", "approved", "denied"]), waived);
    },
  };
}

/** `waived` collects the tasks that the person wants judged even on a red target. */
function answer(world, { id, taskId, title }, decision, waived) {
  if (decision === "approved" && title.includes("nobody is blamed")) waived.add(taskId);
  return world.call("requests.answer", { requestId: id, decision });
}

async function takeRunnerStep(world, command, { chance }) {
  const end = world.unreported.get(command.id);
  if (end) {
    await world.report(command, end);
    // The relay's answer was lost.
    if (chance(0.05)) await world.report(command, end);
    return `report ${command.type}`;
  }

  // The model has no way to break halfway, so a move that has happened is never reported as an error.
  if (["landing.stack", "landing.check"].includes(command.type) && chance(0.03)) {
    await world.report(command, broken);
    return `${command.type}: error`;
  }
  // A withdrawal may come too late to stop what is running.
  const withdrawn = command.withdrawn && (command.type === "turn.run" || chance(0.6));
  return `${command.type}: ${(await world.carryOut({ ...command, withdrawn })).outcome}`;
}

async function storm(world, random, waived, trace) {
  const actions = upsets(world, random, waived);
  const commonest = ["restart the runner", "resume", "repair the target"];
  const names = [...Object.keys(actions), ...commonest, ...commonest, "edit files"];

  for (let step = 0; step < stormySteps; step += 1) {
    const runnable = world.runnable();
    const isLanding = runnable.some(({ type }) => type.startsWith("landing."));
    const isAtMove = runnable.some(({ type }) => type === "landing.move");
    if (runnable.length === 0 && (await world.plan.view()).status !== "running") return;

    // A cancel under other layers is rare by chance alone, and must take the work out of all of them.
    const [lowest, ...above] = runnable.find(({ type }) => type === "landing.check")?.input.tasks ?? [];
    if (above.length > 0 && random.chance(0.15)) {
      trace.push("cancel the lowest layer");
      await world.cancel(lowest).catch(allowRefusal);
      continue;
    }

    // Upsets are spent where they matter, and most of all around a move.
    if (runnable.length > 0 && !random.chance(isAtMove ? 0.4 : isLanding ? 0.12 : 0.03)) {
      // Work mostly comes faster than the queue takes it, so that batches form.
      const others = runnable.filter(({ type }) => !type.startsWith("landing."));
      const command = random.pick(others.length > 0 && random.chance(0.7) ? others : runnable);
      trace.push(await takeRunnerStep(world, command, random));
      continue;
    }

    const name = random.pick(names);
    trace.push(name);
    await Promise.resolve(actions[name]()).catch(allowRefusal);
  }
}

/** The person puts everything right, and approves what still waits. */
async function drain(world, waived) {
  world.repository.edited.clear();
  await world.setPaused(false);

  for (let round = 0; round < 30; round += 1) {
    world.repository.repair();
    await runUntilIdle(world);

    const { status, requests } = await world.plan.view();
    if (status !== "running") return;
    expect(requests, "the requests of a plan that has nothing else to wait for").not.toEqual([]);
    await answer(world, requests[0], "approved", waived);
  }
  throw new Error("The plan does not end.");
}

function checkBlame({ submissions, gateRuns }, { submissionId, output }, waived) {
  const culprit = submissions.get(submissionId);
  const { commit, passed } = gateRuns.find((run) => run.output === output);
  const failures = gateRuns.filter((run) => run.commit.tree === commit.tree && !run.passed);

  expect(passed).toBe(false);
  expect(commit.origin?.id, "the last submission in the run whose output went back").toBe(submissionId);
  expect(failures.length, `the failures of ${culprit.taskId} before it was blamed`).toBeGreaterThan(1);
  expect(faultsOf(commit.files), `the faults that ${culprit.taskId} is blamed for`).not.toEqual([]);
  if (!waived.has(culprit.taskId)) expect(faultsOf(commit.parent.files), "the faults under a culprit").toEqual([]);
}

async function checkOutcome(world, waived) {
  const { relay, plan, repository, submissions } = world;
  const { tasks } = await plan.view();
  const landings = repository.history().filter(({ origin }) => origin);
  const recorded = (await relay.call("submissions.list", { status: "landed" })).submissions;

  expect(tasks.filter(({ status }) => isOpen(status))).toEqual([]);
  expect(await relay.call("queues.list")).toEqual({ queues: [] });
  expect(await relay.call("agents.list")).toEqual({ agents: [] });
  expect(recorded.map(({ id }) => id).sort()).toEqual(landings.map(({ origin }) => origin.id).sort());
  for (const { id, status, commit } of tasks) {
    const commits = landings.filter(({ origin }) => origin.taskId === id).map((landing) => landing.id);
    expect(commits, `the commits of ${id}, which is ${status}`).toEqual(status === "landed" ? [commit] : []);
  }

  for (const { type, data } of await relay.events()) {
    if (type === "submission.failed") checkBlame(world, data, waived);
    if (type === "submission.conflicted") expect(submissions.get(data.submissionId).conflictsWithTarget).toBe(true);
  }
}

/** Returns all that happened, in order. */
async function simulate(store, seed) {
  const random = randomFrom(seed);
  const kindOf = Object.fromEntries(taskIds.map((id) => [id, random.pick(mix)]));
  const tasks = taskIds.map((id) => random.pick([agentTask, commandTask])(id, { attempts: random.pick([0, 1, 3]) }));
  const waived = new Set();
  const trace = [];
  onTestFailed(() => console.error(`Replay with MUSTER_TEST_SEED=${seed}.`, kindOf, trace.join("\n")));

  const world = await openWorld(store, tasks, {
    changesOf: (id, turn) => kinds[kindOf[id]](id, turn),
    flakes: (files) => Object.values(files).includes("flaky") && random.chance(0.4),
    land: { batch: random.pick([2, 4, 16, 16]) },
  });
  await storm(world, random, waived, trace);
  await drain(world, waived);
  await checkOutcome(world, waived);
  return [...trace, ...world.repository.history().map(({ tree }) => tree)];
}

const behaviour = "lands only what passed, once, blames only culprits, and drains (seed %i)";

it.each(seeds(isFullRun ? 4 : 2))(`the landing queue ${behaviour}`, async (seed) => {
  await simulate(sqlite, seed);
});

describeWithPostgres("the landing queue on PostgreSQL", () => {
  it.each(seeds(1))(behaviour, async (seed) => {
    await simulate(postgres, seed);
  });
});

it("a seed of the simulation replays", async () => {
  expect(await simulate(sqlite, 0)).toEqual(await simulate(sqlite, 0));
});
