import { firstTime } from "../../protocol/cron.ts";
import { MusterError } from "../../protocol/errors.ts";
import { toMs } from "../../protocol/fields.ts";
import { newId } from "../../protocol/ids.ts";
import type { scheduleOperations } from "../../protocol/operations/schedules.ts";
import type { Handlers } from "../call.ts";
import { getRunnerFor } from "../runners/index.ts";
import { type ScheduleRow, toJson } from "../store/tables.ts";
import { releaseEnvironment } from "./prepared-run.ts";
import { findOverlap, findSchedule, getSchedule, listRuns, viewSchedule } from "./queries.ts";
import { beginRun, withdrawComplaint } from "./runs.ts";

export const scheduleHandlers: Handlers<keyof typeof scheduleOperations> = {
  "schedules.add": (call, { catchUp, work, environmentId = null, ...given }) =>
    call.write(async (tx) => {
      const { db, projectId, now } = tx;
      const { name, repositoryId, runnerId } = given;
      await getRunnerFor(db, runnerId, projectId);
      if (await findSchedule(db, { projectId, repositoryId, name })) {
        const hint = `Remove it with \`muster schedule remove ${name}\`, or pass another --name.`;
        throw new MusterError("name_taken", `This repository has a schedule "${name}" already.`, hint);
      }

      const schedule: ScheduleRow = {
        ...given,
        id: newId("schedule", 8),
        projectId,
        environmentId,
        catchUpMs: toMs(catchUp),
        work: toJson(work),
        nextAt: firstTime(given, now),
        requestId: null,
        createdAt: now,
      };
      await db.insertInto("schedules").values(schedule).execute();
      tx.emit("schedule.added", {}, { name });
      return viewSchedule(db, schedule);
    }),

  async "schedules.list"({ db, projectId }, filter) {
    const rows = await db
      .selectFrom("schedules")
      .selectAll()
      .where((row) => row.and({ projectId, ...filter }))
      .orderBy("name")
      .execute();
    return { schedules: await Promise.all(rows.map((schedule) => viewSchedule(db, schedule))) };
  },

  "schedules.remove": (call, { scheduleId }) =>
    call.write(async (tx) => {
      const schedule = await getSchedule(tx.db, tx.projectId, scheduleId);
      const { name, runnerId, environmentId } = schedule;

      await withdrawComplaint(tx, schedule);
      await tx.db.deleteFrom("scheduleRuns").where("scheduleId", "=", scheduleId).execute();
      await tx.db.deleteFrom("schedules").where("id", "=", scheduleId).execute();
      if (environmentId !== null) await releaseEnvironment(tx, runnerId, environmentId);
      tx.emit("schedule.removed", {}, { name });
      return { name };
    }),

  async "schedules.run"(call, { scheduleId, waitMs }) {
    const { runId } = await call.write(async (tx) => {
      const schedule = await getSchedule(tx.db, tx.projectId, scheduleId);
      const overlap = await findOverlap(tx.db, scheduleId);
      if (overlap) throw new MusterError("wrong_state", `The schedule ${schedule.name} has a run going.`, overlap);
      return { runId: await beginRun(tx, schedule) };
    });

    const [run] = await call.until(
      { waitMs },
      () => listRuns(call.db, { "scheduleRuns.id": runId }, 1),
      ([seen]) => seen?.state !== "starting",
    );
    if (run) return run;
    throw new MusterError("not_found", "The schedule was removed before its run could start.");
  },
};
