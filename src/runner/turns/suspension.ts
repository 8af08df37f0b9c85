// Tells the next runner which turns were cut short by `muster down`, and so not by a crash.

import { existsSync, rmSync } from "node:fs";
import { writeRecord } from "../../local/files.ts";
import type { CommandResult } from "../../protocol/commands.ts";
import type { Job } from "../job.ts";

/** Call it whenever this runner lets go of a turn. */
export function recordSuspension({ home, toldToStop }: Job, turnId: string): void {
  const record = home.record("suspended", turnId);
  if (toldToStop.aborted) writeRecord(record, {});
  else rmSync(record, { force: true });
}

/** The end of a turn that an earlier runner began. */
export function lostTurn({ home }: Job, turnId: string): CommandResult<"turn.run"> {
  return existsSync(home.record("suspended", turnId))
    ? { outcome: "suspended", text: "The runner was stopped in the middle of it." }
    : { outcome: "interrupted", text: "The runner was restarted in the middle of it." };
}
