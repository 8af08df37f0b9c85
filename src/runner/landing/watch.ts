// Waits, for a submission that is held, until it is worth trying again.

import { setTimeout as sleep } from "node:timers/promises";
import type { Work } from "../../protocol/commands.ts";
import { type Executor, fetchTarget, type Job, openRepository, type Repository, targetCommit } from "../job.ts";
import { mergeWork } from "./candidate.ts";
import { findCheckouts, findLock, findObstacle, headLocksOf, refLockOf } from "./obstacles.ts";
import type { Move } from "./overlap.ts";
import { pollingPauses } from "./polling-pauses.ts";
import { prepareBuilder } from "./stack.ts";

const watchEveryMs = 1000;

/** The move that the work would make now. Undefined if there is none, which is for the queue to sort out. */
async function moveFor(job: Job, repository: Repository, work: Work): Promise<Move | undefined> {
  const { builder, base } = await prepareBuilder(job, repository, "squash");
  const { tree, conflicts } = await mergeWork(builder, base, work);
  return conflicts || tree === base.tree ? undefined : { base: base.commit, candidate: tree };
}

/** A remote that cannot be reached has not been seen to move, and the request stays open meanwhile. */
async function watchRemote(repository: Repository, base: string, signal: AbortSignal): Promise<void> {
  const pause = pollingPauses(signal);
  do await pause();
  while ((await fetchTarget(repository, signal).catch(() => base)) === base);
}

/** Ends when nothing of the person's is in the work's way or, with no work, when the target has moved. */
export const watchHeld: Executor<"landing.watch"> = async (job, { site, base, work }) => {
  const { home, signal } = job;
  const repository = openRepository(home, site);
  if (site.remote) return watchRemote(repository, base, signal).then(() => ({ outcome: "cleared" }));
  let move: Move | undefined;

  for (;;) {
    await sleep(watchEveryMs, undefined, { signal });
    const tip = await targetCommit(repository);
    if (!work && tip !== base) return { outcome: "cleared" };
    if (!work) continue;

    // Other work goes on landing meanwhile, and that is no reason to run the gate again.
    if (move?.base !== tip) move = await moveFor(job, repository, work);
    if (!move) return { outcome: "cleared" };

    const checkouts = await findCheckouts(repository);
    const locks = [refLockOf(repository), ...(await headLocksOf(checkouts))];
    if (!findLock(locks) && !(await findObstacle(repository, checkouts, move))) return { outcome: "cleared" };
  }
};
