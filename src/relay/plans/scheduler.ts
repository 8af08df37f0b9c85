import { liveSubmissionStatuses } from "../../protocol/statuses.ts";
import { spawnAgent } from "../agents/index.ts";
import { listWaitingTasks } from "../claims/index.ts";
import type { JobContext } from "../job.ts";
import { getRunner } from "../runners/index.ts";
import type { Transaction } from "../store/store.ts";
import { type Database, fromJson, type PlanRow, type TaskRow } from "../store/tables.ts";
import { findOpenings } from "./openings.ts";
import { providerOf, type TaskInPlan, termsOf, updateTask } from "./queries.ts";

const handedIn = liveSubmissionStatuses.filter((status) => status !== "pinning");

async function freeSlots(db: Database, runnerId: string): Promise<number> {
  const { slots } = await getRunner(db, runnerId);
  const { used } = await db
    .selectFrom("tasks")
    .innerJoin("plans", "plans.id", "tasks.planId")
    .leftJoin("submissions", "submissions.id", "tasks.submissionId")
    .select((row) => row.fn.countAll<number>().as("used"))
    .where("tasks.status", "=", "in-progress")
    .where("plans.runnerId", "=", runnerId)
    // Work that waits for a review or in the queue loads no machine, and a batch needs many to be waiting.
    .where((row) => row.or([row("submissions.status", "is", null), row("submissions.status", "not in", handedIn)]))
    .executeTakeFirstOrThrow();
  return slots - used;
}

async function tasksToStart(db: Database, plan: PlanRow): Promise<TaskRow[]> {
  const tasks = db.selectFrom("tasks").selectAll().where("planId", "=", plan.id).orderBy("position");
  const active = await tasks.where("status", "in", ["in-progress", "blocked"]).execute();
  const { room, commandsMayStart, rerun } = findOpenings(active, plan.concurrency, await freeSlots(db, plan.runnerId));

  const waiting = room > 0 ? await listWaitingTasks(db, plan, plan) : [];
  const claimed = new Set(waiting.filter(({ planId }) => planId === plan.id).map(({ taskId }) => taskId));

  const candidates = await tasks
    .where("status", "=", "pending")
    .where("unmetNeeds", "=", 0)
    .$if(!commandsMayStart, (query) => query.where("provider", "!=", "command"))
    .limit(room + claimed.size)
    .execute();
  const ready = candidates.filter(({ taskId }) => !claimed.has(taskId)).slice(0, room);
  return rerun ? [rerun, ...ready] : ready;
}

function runningPlans(db: Database, projectId?: string): Promise<PlanRow[]> {
  const plans = db.selectFrom("plans").selectAll().where("status", "=", "running").orderBy("seq");
  return (projectId === undefined ? plans : plans.where("projectId", "=", projectId)).execute();
}

/** Gives a task a new agent in a new workspace. */
export async function startTask(tx: Transaction, { plan, task }: TaskInPlan): Promise<void> {
  const { planId, taskId, inheritFrom } = task;
  const { tags = [], from, workspace: mode } = fromJson(task.spec);
  const provider = providerOf(task);
  const name = task.steward ? `${taskId.slice(0, 50)}-steward` : taskId;
  const { site, checks } = termsOf(plan);
  const spawn = { planId, taskId, provider, inheritFrom, runnerId: plan.runnerId, site, setup: checks.setup };
  const agent = await spawnAgent(tx, { ...spawn, name, from, mode, tags, about: task.title });

  const startedAt = task.startedAt ?? tx.now;
  await updateTask(tx, task, { status: "in-progress", agentId: agent.id, submissionId: null, startedAt });
  tx.emit("task.started", task, { agent: agent.name, provider });
}

/** Starts whatever can start in the project, older plans first, before the transaction ends. */
export function scheduleTasks(tx: Transaction): void {
  tx.afterReactions("schedule", async () => {
    // A machine's slots are shared between projects, whose own locks do not exclude each other.
    await tx.lockLast("*slots");

    for (const plan of await runningPlans(tx.db, tx.projectId)) {
      for (const task of await tasksToStart(tx.db, plan)) await startTask(tx, { plan, task });
    }
  });
}

/** Takes up the slots that another project, or a restarted runner, has freed. */
export async function startWaitingTasks({ db, write }: JobContext): Promise<void> {
  for (const plan of await runningPlans(db)) {
    const waiting = await tasksToStart(db, plan);
    if (waiting.length > 0) await write(plan.projectId, async (tx) => scheduleTasks(tx));
  }
}
