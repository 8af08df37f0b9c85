export { runDueSchedules } from "./due.ts";
export { scheduleHandlers } from "./handlers.ts";
export { dropPreparedRun, releaseEnvironment, startPreparedRun } from "./prepared-run.ts";
export { listMissedRuns } from "./queries.ts";
export { scheduleCommandEnds, scheduleReactions } from "./runs.ts";
