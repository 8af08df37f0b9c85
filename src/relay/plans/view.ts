// A plan as the person sees it.

import { isOpen, isSuccess } from "../../protocol/statuses.ts";
import { firstLine, listSome } from "../../protocol/text.ts";
import { addUsage, noUsage } from "../../protocol/usage.ts";
import type { PlanSummary, PlanView, TaskView } from "../../protocol/views.ts";
import { type AgentOfPlan, hasWorkingAgent, listAgentsOfPlan, usageByTask } from "../agents/index.ts";
import { lastCursor, lastHeadline } from "../history/index.ts";
import { findSubmission } from "../landing/index.ts";
import { listOpenRequests, showRequest } from "../requests/index.ts";
import { getRunner } from "../runners/index.ts";
import { type Database, fromJson, type PlanRow, type TaskRow, toTimestamp } from "../store/tables.ts";
import { getPlan, listTasks, readNeeds } from "./queries.ts";

const queueSteps: Record<string, string> = {
  pinning: "committing",
  queued: "in the landing queue",
  gating: "at the gate",
  moving: "landing",
};

function optionalTimestamp(timeMs: number | null): string | undefined {
  return timeMs === null ? undefined : toTimestamp(timeMs);
}

export function summarisePlan(plan: PlanRow): PlanSummary {
  const { id, title, status, repositoryId, runnerId } = plan;
  const { target, setup = null, gate } = fromJson(plan.config);
  return {
    id,
    title,
    status,
    repositoryId,
    runnerId,
    target,
    setup,
    gate,
    createdAt: toTimestamp(plan.createdAt),
    finishedAt: optionalTimestamp(plan.finishedAt),
  };
}

async function describeDoing(
  db: Database,
  task: TaskRow,
  agent: AgentOfPlan | undefined,
  unmet: string[],
): Promise<string> {
  if (task.status === "pending") return unmet.length > 0 ? `waits for ${listSome(unmet, 5)}` : "waits for a slot";
  if (task.status === "blocked") return firstLine(task.reason ?? "", 200);
  if (!agent) return "waits to run again";
  if (agent.state === "starting") return "setting up its workspace";
  if (agent.waitingSince !== null) return `waits for a reply from ${listSome(fromJson(agent.awaiting), 5)}`;

  const submission = await findSubmission(db, task.submissionId);
  return queueSteps[submission?.status ?? ""] ?? (await lastHeadline(db, task.planId, task.taskId)) ?? "working";
}

function onlyPersonCanHelp(plan: PlanRow, tasks: TaskRow[]): boolean {
  const blocked = tasks.filter(({ status }) => status === "blocked").length;
  const working = tasks.some(({ status }) => status === "in-progress");
  const startable = tasks.some(({ status, unmetNeeds }) => status === "pending" && unmetNeeds === 0);
  return blocked > 0 && !working && !(startable && blocked < plan.concurrency);
}

/** `db` must be a snapshot, so that the view and its cursor agree. */
export async function viewPlan(db: Database, projectId: string, planId: string): Promise<PlanView> {
  const plan = await getPlan(db, projectId, planId);
  const rows = await listTasks(db, planId);
  const needs = await readNeeds(db, planId);
  const usage = await usageByTask(db, planId);
  const agents = new Map((await listAgentsOfPlan(db, planId)).map((agent) => [agent.id, agent]));
  const succeeded = new Set(rows.filter(({ status }) => isSuccess(status)).map(({ taskId }) => taskId));

  const tasks: TaskView[] = [];
  for (const task of rows) {
    const agent = agents.get(task.agentId ?? "");
    const taskNeeds = needs.get(task.taskId) ?? [];
    const unmet = taskNeeds.filter((id) => !succeeded.has(id));

    tasks.push({
      id: task.taskId,
      title: task.title,
      status: task.status,
      provider: task.provider,
      needs: taskNeeds,
      doing: isOpen(task.status) ? await describeDoing(db, task, agent, unmet) : undefined,
      agent: agent?.name,
      account: agent?.account ?? undefined,
      commit: task.commit ?? undefined,
      summary: task.summary ?? undefined,
      reason: task.reason ?? undefined,
      savedRef: agent?.savedRef ?? undefined,
      keptBecause: agent?.keptBecause ?? undefined,
      returns: task.returns,
      startedAt: optionalTimestamp(task.startedAt),
      finishedAt: optionalTimestamp(task.finishedAt),
      usage: usage.get(task.taskId) ?? noUsage,
    });
  }

  const runnerOnline = (await getRunner(db, plan.runnerId)).online === 1;
  return {
    ...summarisePlan(plan),
    cursor: await lastCursor(db, projectId),
    runnerOnline,
    waitsForPerson:
      plan.status === "running" &&
      (!runnerOnline || (onlyPersonCanHelp(plan, rows) && !(await hasWorkingAgent(db, planId)))),
    usage: [...usage.values()].reduce(addUsage, noUsage),
    tasks,
    requests: (await listOpenRequests(db, { projectId, planId })).map(showRequest),
  };
}
