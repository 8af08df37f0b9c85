// One run of a schedule: the runner reads the workflow, and the relay starts a plan from what it answers.

import { newEnvironmentId } from "../../protocol/environments.ts";
import { newId } from "../../protocol/ids.ts";
import { relayName } from "../../protocol/mail.ts";
import { paragraphs } from "../../protocol/text.ts";
import { person, sendOnBehalf } from "../mail/index.ts";
import { openRequest, withdrawRequests } from "../requests/index.ts";
import { type CommandEnds, issueCommand } from "../runners/index.ts";
import type { Reactions, Transaction } from "../store/store.ts";
import { fromJson, type ScheduleRow, type ScheduleRunRow } from "../store/tables.ts";
import { dropPreparedRun, startPreparedRun } from "./prepared-run.ts";
import { findOverlap, findSchedule, listRuns } from "./queries.ts";

const keptWithoutPlan = 100;

async function addRun(
  tx: Transaction,
  scheduleId: string,
  run: Pick<ScheduleRunRow, "state" | "reason">,
): Promise<string> {
  const id = newId("run");
  await tx.db
    .insertInto("scheduleRuns")
    .values({ id, scheduleId, planId: null, at: tx.now, ...run })
    .execute();

  const latest = tx.db
    .selectFrom("scheduleRuns")
    .select("seq")
    .where("scheduleId", "=", scheduleId)
    .orderBy("seq", "desc");
  await tx.db
    .deleteFrom("scheduleRuns")
    .where("scheduleId", "=", scheduleId)
    .where("state", "in", ["skipped", "failed"])
    .where("seq", "not in", latest.limit(keptWithoutPlan))
    .execute();
  return id;
}

async function updateRun({ db }: Transaction, runId: string, change: Partial<ScheduleRunRow>): Promise<void> {
  await db.updateTable("scheduleRuns").set(change).where("id", "=", runId).execute();
}

export async function withdrawComplaint(tx: Transaction, { requestId }: ScheduleRow): Promise<void> {
  if (requestId !== null) await withdrawRequests(tx, { id: requestId });
}

/** The caller has checked for an overlap. Returns the run's id. */
export async function beginRun(tx: Transaction, schedule: ScheduleRow): Promise<string> {
  const { id, runnerId, repositoryId, environmentId, work } = schedule;
  const runId = await addRun(tx, id, { state: "starting", reason: null });

  await issueCommand(
    tx,
    "schedule.prepare",
    { runnerId, ownerId: runId },
    {
      origin: { repositoryId, environmentId },
      work: fromJson(work),
      planId: newId("plan", 8),
      environmentId: newEnvironmentId(runnerId),
    },
  );
  return runId;
}

/** The person gets one message for a row of runs that are skipped for one reason. */
export async function skipRun(tx: Transaction, { id, name }: ScheduleRow, reason: string): Promise<void> {
  const [last] = await listRuns(tx.db, { scheduleId: id }, 1);
  await addRun(tx, id, { state: "skipped", reason });
  tx.emit("schedule.skipped", {}, { name, reason });

  if (last?.reason === reason) return;
  await sendOnBehalf(tx, relayName, { ...person, wakes: true }, `The schedule ${name} skipped a run. ${reason}`);
}

export async function runUnlessOverlapping(tx: Transaction, schedule: ScheduleRow): Promise<void> {
  const overlap = await findOverlap(tx.db, schedule.id);
  if (overlap) await skipRun(tx, schedule, overlap);
  else await beginRun(tx, schedule);
}

/** A schedule has one request open, about its latest failure. */
export async function failRun(tx: Transaction, schedule: ScheduleRow, runId: string, reason: string): Promise<void> {
  const { id, name, repositoryId } = schedule;
  await updateRun(tx, runId, { state: "failed", reason });
  tx.emit("schedule.failed", {}, { name, reason });

  await withdrawComplaint(tx, schedule);
  const request = await openRequest(
    tx,
    { planId: null, taskId: null, agentId: null },
    {
      repositoryId,
      kind: "stop",
      title: `The schedule ${name} could not start a run.`,
      detail: paragraphs(reason, "Approve to try again now. Deny to wait for its next time."),
    },
  );
  await tx.db.updateTable("schedules").set({ requestId: request.id }).where("id", "=", id).execute();
}

/** Undefined once the run has been given up, or its schedule removed. */
export async function scheduleOfStartingRun({ db }: Transaction, runId: string): Promise<ScheduleRow | undefined> {
  const run = await db.selectFrom("scheduleRuns").selectAll().where("id", "=", runId).executeTakeFirst();
  return run?.state === "starting" ? findSchedule(db, { id: run.scheduleId }) : undefined;
}

export const scheduleCommandEnds: CommandEnds<"schedule.prepare"> = {
  async "schedule.prepare"(tx, runId, end, input) {
    const schedule = await scheduleOfStartingRun(tx, runId);
    if (!schedule || end.outcome !== "prepared") {
      const reason = await dropPreparedRun(tx, runId, input, end);
      if (schedule) await failRun(tx, schedule, runId, reason);
      return;
    }

    const { name, runnerId } = schedule;
    const { planId } = input;
    await startPreparedRun(tx, runnerId, input, end);
    await updateRun(tx, runId, { state: "started", planId });
    await withdrawComplaint(tx, schedule);
    tx.emit("schedule.started", { planId }, { name });
  },
};

export const scheduleReactions: Reactions = {
  async "request.closed"(tx, { requestId, status, planId }) {
    if (status !== "approved" || planId !== null) return;

    const schedule = await findSchedule(tx.db, { projectId: tx.projectId, requestId });
    if (schedule) await runUnlessOverlapping(tx, schedule);
  },
};
