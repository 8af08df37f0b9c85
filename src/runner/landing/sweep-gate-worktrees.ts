// Keeps gate worktrees from staying registered in the person's repositories.

import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import type { Machine } from "../job.ts";
import { removeIdleGateWorktrees } from "./gate-worktrees.ts";

const idleMs = 10 * 60_000;
const everyMs = 60_000;

/** Sweeps now and then. The function that it returns ends that, and removes every gate worktree. */
export function sweepGateWorktrees(machine: Pick<Machine, "home" | "supervisor">, logger: Logger): () => Promise<void> {
  const ending = new AbortController();
  const log = (_kind: string, text: string): void => logger.info({ text }, "clearing a gate worktree away");
  const sweep = (afterMs: number): Promise<void> =>
    removeIdleGateWorktrees({ ...machine, log, signal: new AbortController().signal }, afterMs).catch((error) =>
      logger.warn({ err: error }, "could not clear gate worktrees away"),
    );

  async function keepSweeping(): Promise<void> {
    while (!ending.signal.aborted) {
      await sweep(idleMs);
      await sleep(everyMs, undefined, { signal: ending.signal }).catch(() => {});
    }
    await sweep(0);
  }

  const swept = keepSweeping();
  return () => {
    ending.abort();
    return swept;
  };
}
