// What becomes of an agent whose task has succeeded. A transient one is stopped once it has dealt with its mail.
// A persistent one stays, on the new target, and whatever it hands in later is a new task of the same plan.

import { isSuccess } from "../../protocol/statuses.ts";
import { firstLine } from "../../protocol/text.ts";
import { lastTurn, listAgentsOfPlan, recycleWorkspace, stopAgent, updateAgent } from "../agents/index.ts";
import type { Transaction } from "../store/store.ts";
import { fromJson, type TaskRow } from "../store/tables.ts";
import { addTask } from "./add-task.ts";
import { agentOf, promptAgent, wakeForMail } from "./drive-task.ts";
import { mostInterruptions } from "./next-step.ts";
import { proposeAgain } from "./plan-pull-request.ts";
import { interruptionNotice } from "./prompts.ts";
import { isCommand, type TaskInPlan, termsOf, updatePlan, updateTask } from "./queries.ts";

export function isPersistent(task: TaskRow): boolean {
  return (
    isSuccess(task.status) &&
    fromJson(task.spec).lifecycle === "persistent" &&
    !isCommand(task) &&
    task.steward === null
  );
}

/** Call it whenever the agent of a finished task may be idle. */
export async function settleAgent(tx: Transaction, held: TaskInPlan): Promise<void> {
  const spawned = await agentOf(tx, held.task);
  const { agent, workspace } = spawned;
  if (agent.state !== "idle") return;

  const outcome = (await lastTurn(tx.db, agent.id))?.outcome;
  const { interruptions } = held.task;
  const isResumed = outcome === "suspended" || (outcome === "interrupted" && interruptions < mostInterruptions);
  if (isPersistent(held.task) && isResumed) {
    if (outcome === "interrupted") await updateTask(tx, held.task, { interruptions: interruptions + 1 });
    return promptAgent(tx, held, interruptionNotice);
  }

  // With no task to block, nothing would tell the person that its provider has failed. Its mail comes back as dead.
  const stays = isPersistent(held.task) && outcome === "succeeded";
  if (stays && workspace.status === "merged") {
    const { site, checks } = termsOf(held.plan);
    return recycleWorkspace(tx, spawned, site, checks.setup);
  }
  if (!(await wakeForMail(tx, held)) && !stays) await stopAgent(tx, agent.id);
}

/** Gives a persistent agent a new task for what it is handing in, and opens the plan again. */
export async function addFollowingTask(
  tx: Transaction,
  { plan, task }: TaskInPlan,
  summary: string | null,
): Promise<TaskInPlan> {
  const { agent } = await agentOf(tx, task);
  const spec = {
    ...fromJson(task.spec),
    message: undefined,
    from: undefined,
    work: summary ?? `More work by ${agent.name}`,
  };
  const stem = agent.name.slice(0, 50);
  const added = await addTask(
    tx,
    plan,
    { stem, spec, position: task.position, title: firstLine(spec.work), provider: task.provider },
    agent.id,
  );

  await updateAgent(tx, agent, { taskId: added.taskId });
  await updatePlan(tx, plan.id, { status: "running", finishedAt: null });
  await proposeAgain(tx, plan);
  tx.emit("task.started", added, { agent: agent.name, provider: task.provider });
  return { plan, task: added };
}

/** Stops the agents that have stayed on after their tasks: all of a plan's, or the one of that name or task. */
export async function stopStayingAgents(tx: Transaction, planId: string, taskId?: string): Promise<number> {
  const live = (await listAgentsOfPlan(tx.db, planId)).filter(
    ({ state }) => state !== "stopping" && state !== "stopped",
  );
  const tasks = await tx.db
    .selectFrom("tasks")
    .selectAll()
    .where("planId", "=", planId)
    .where("agentId", "is not", null)
    .execute();
  const chosen = live.filter(({ id }) => {
    const own = tasks.filter(({ agentId }) => agentId === id);
    return (
      own.length > 0 && own.every(isPersistent) && (taskId === undefined || own.some((task) => task.taskId === taskId))
    );
  });

  for (const { id } of chosen) await stopAgent(tx, id);
  return chosen.length;
}
