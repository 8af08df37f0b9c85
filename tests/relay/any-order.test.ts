// Plans under a runner, agents and a person who all act at random. A seed replays its run.
import { expect, it } from "vitest";
import { isOpen, isSuccess } from "../../src/protocol/statuses.ts";
import { isFullRun } from "../support/full-run.ts";
import { seeds } from "../support/seeds.ts";
import { agentTask, commandTask, openPlan } from "./support/plan.ts";
import { conflict, ends, obstructed, stacked } from "./support/runner.ts";
import { describeOnEitherStore } from "./support/stores.ts";

const stepsPerRun = 200;

const tasks = [
  ...["a", "b"].map((id) => agentTask(id)),
  ...["c", "d"].map((id) => commandTask(id)),
  agentTask("e", { needs: ["a", "c"] }),
  commandTask("f", { needs: ["e", "b"] }),
];

const broken = { outcome: "error", reason: "Something broke." };
const unchanged = { outcome: "unchanged" };
const turnEnds = ["succeeded", "succeeded", "succeeded", "failed", "interrupted"].map((outcome) => ({
  outcome,
  text: "",
}));

function stackedAtRandom(command, pick) {
  return stacked(command, () => pick([{}, {}, {}, {}, conflict, conflict, { outcome: "deferred" }, unchanged, broken]));
}

const possibleEnds = {
  "workspace.create": [ends.created, ends.created, ends.created, ends.created, ends.failed, broken],
  "turn.run": [...turnEnds, broken],
  "workspace.submit": [...Array(6).fill(ends.pinned), unchanged, { outcome: "refused", reason: "No." }, broken],
  "landing.stack": [stackedAtRandom, stackedAtRandom, stackedAtRandom, stackedAtRandom, broken],
  "landing.check": [ends.passed, ends.passed, ends.passed, ends.failed, ends.failed, broken],
  "landing.move": [ends.moved, ends.moved, { outcome: "outdated" }, (command) => obstructed(command, "Edits."), broken],
  "landing.watch": [{ outcome: "cleared" }, broken],
  "agent.stop": [ends.stopped, broken],
  "target.check": [ends.targetPassed, ends.failed, broken],
};

function picker(seed) {
  let state = seed * 7919;
  return (choices) => {
    state = (state * 48_271) % 2_147_483_647;
    return choices[state % choices.length];
  };
}

function allowRefusal(error) {
  if (!["wrong_state", "ready_refused", "unauthorized"].includes(error.code)) throw error;
}

/** What the runner may end next: the first command of each lane, and any that has none. */
function runnable(commands) {
  return commands.filter((command) => !command.lane || commands.find(({ lane }) => lane === command.lane) === command);
}

describeOnEitherStore("a plan, whatever happens in whatever order,", (store) => {
  it.each(seeds(isFullRun ? 2 : 1))("never waits unseen, and lands each task at most once (seed %i)", async (seed) => {
    const { relay, runner, plan } = await openPlan(store, tasks, { concurrency: 3 });
    const pick = picker(seed);
    const moves = [];

    async function finish(command) {
      const picked = pick([...possibleEnds[command.type], ...(command.withdrawn ? Array(3).fill(ends.withdrawn) : [])]);
      const end = typeof picked === "function" ? picked(command, pick) : picked;
      await runner.call("commands.finish", { commandId: command.id, end });
      if (end === ends.moved) moves.push(...command.input.layers.map(({ submissionId }) => submissionId));
    }

    /** The call waits for its commit, so it is left open once the relay has taken it in. */
    async function callReady({ agent }) {
      const submits = async () => (await runner.commands()).filter(({ type }) => type === "workspace.submit").length;
      const before = await submits();
      let answered = false;

      const { call } = await runner.begin(agent);
      call("workspace.ready")
        .catch(() => {})
        .then(() => {
          answered = true;
        });
      await expect.poll(async () => answered || (await submits()) > before, { interval: 1 }).toBe(true);
    }

    for (let step = 0; step < stepsPerRun; step += 1) {
      const [view, commands] = [await plan.view(), await runner.commands()];
      const succeeded = view.tasks.filter(({ status }) => isSuccess(status)).map(({ id }) => id);

      expect(view.status !== "running" || view.waitsForPerson || commands.length > 0).toBe(true);
      for (const { id, status, needs } of view.tasks) {
        const hasRequest = view.requests.some(({ taskId }) => taskId === id);
        expect(status === "blocked", `${id} is ${status} at step ${step}`).toBe(hasRequest);
        if (isOpen(status)) expect(view.status).toBe("running");
        if (!["pending", "cancelled"].includes(status)) expect(succeeded).toEqual(expect.arrayContaining(needs));
      }
      if (view.status === "succeeded") break;

      const turns = commands.filter(({ type, input, agent }) => {
        return type === "turn.run" && agent && input.launch.provider !== "command";
      });
      const work = [
        ...runnable(commands).map((command) => () => finish(command)),
        ...turns.map((command) => () => callReady(command)),
        ...view.requests.map(() => () => plan.answer(pick(["approved", "approved", "approved", "denied"]))),
      ];
      const meddling = [
        () => plan.cancel(pick([undefined, ...tasks.map(({ id }) => id)])),
        () => plan.retry(pick(tasks).id),
        () => plan.retry(),
        ...turns.map(
          ({ agent }) =>
            async () =>
              (await runner.begin(agent)).ask(["curl"]),
        ),
      ];
      await pick(work.length > 0 && pick([1, 1, 1, 1, 0]) ? work : meddling)().catch(allowRefusal);
    }

    await plan.cancel();
    // Stacking is brief, so a cancel does not withdraw it.
    for (const command of await runner.commands()) if (command.type === "landing.stack") await finish(command);
    await runner.tidy();
    const { status, tasks: finished } = await plan.view();
    const { submissions } = await relay.call("submissions.list", { limit: 1000 });
    const movedTasks = moves.map((id) => submissions.find((submission) => submission.id === id).taskId);

    expect(status).not.toBe("running");
    expect(await relay.call("agents.list")).toEqual({ agents: [] });
    expect(movedTasks.sort()).toEqual(finished.filter((task) => task.status === "landed").map(({ id }) => id));
  });
});
