// What `serve` and `runner` share.

import { type Logger, pino } from "pino";
import { lockFile } from "../local/file-lock.ts";
import { MusterError } from "../protocol/errors.ts";

/** The system takes a moment to release the lock of a process that was just killed. */
const lockWaitMs = 500;

export function claimOrRefuse(file: string, message: string): void {
  if (!lockFile(file, lockWaitMs)) throw new MusterError("already_running", message, "Stop it with `muster down`.");
}

export function openServiceLog(): Logger {
  return pino({ base: null, timestamp: pino.stdTimeFunctions.isoTime }, pino.destination({ fd: 2, sync: true }));
}

export function untilToldToStop(): AbortSignal {
  const stop = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => stop.abort());
  return stop.signal;
}
