import { setTimeout as sleep } from "node:timers/promises";
import { explain } from "../../protocol/errors.ts";
import { plain } from "../output.ts";

const firstRetryMs = 100;
const longestRetryMs = 3000;

let lastComplaint = "";

/** Clients keep a server's stderr in their logs. An outage is written there once. */
export function complain(error: unknown): void {
  const complaint = plain(explain(error));
  if (complaint !== lastComplaint) process.stderr.write(`muster: ${complaint}\n`);
  lastComplaint = complaint;
}

/**
 * Runs a step again and again, for the life of the process, with a pause after a failure. The step does its own
 * waiting. Returns a function that aborts the step's signal, so that the next begins at once.
 */
export function repeat(step: (signal: AbortSignal) => Promise<void>): () => void {
  let round = new AbortController();

  async function run(): Promise<never> {
    for (let retryMs = firstRetryMs; ; round = new AbortController()) {
      const { signal } = round;
      try {
        await step(signal);
        retryMs = firstRetryMs;
      } catch (error) {
        if (signal.aborted) continue;
        complain(error);
        await sleep(retryMs, undefined, { signal }).catch(() => {});
        retryMs = Math.min(retryMs * 2, longestRetryMs);
      }
    }
  }

  void run();
  return () => round.abort();
}
