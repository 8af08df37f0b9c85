// The one place that moves the target: by compare-and-swap, together with the checkout that shows it.
//
// Neither obvious way is safe. `merge --ff-only` overwrites ignored files, undoes a reset and moves
// whichever branch the person has switched to. `update-ref` alone leaves their index showing a revert.

import { rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { readIfPresent } from "../../local/files.ts";
import { branchRef, type Git } from "../../local/git.ts";
import type { CommandResult } from "../../protocol/commands.ts";
import { type Executor, openRepository, type Repository, targetCommit } from "../job.ts";
import { candidateRef } from "./candidate.ts";
import { findCheckouts, findLock, findObstacle, type Obstacle, refLockOf } from "./obstacles.ts";
import { alreadyShows, type Move } from "./overlap.ts";
import { moveUnderLock } from "./ref-lock.ts";

const tries = 10;
const betweenTriesMs = 200;
const watchEveryMs = 1000;

/** git locks HEAD along with the branch that it points to. */
async function headLocksOf(checkouts: Git[]): Promise<string[]> {
  return Promise.all(checkouts.map(async (checkout) => join(await checkout.gitDirectory(), "HEAD.lock")));
}

/** A lock that holds the candidate is Muster's own, left by a crash: nobody else has that commit. */
function clearOwnLocks(repository: Repository, headLocks: string[], { candidate }: Move): void {
  if (readIfPresent(refLockOf(repository))?.trim() !== candidate) return;

  for (const lock of headLocks) if (readIfPresent(lock) === "") rmSync(lock, { force: true });
  rmSync(refLockOf(repository), { force: true });
}

/** Moves the target, or returns what is in the way. */
async function tryToMove(repository: Repository, move: Move, signal: AbortSignal): Promise<Obstacle | undefined> {
  const checkouts = await findCheckouts(repository);
  const [checkout] = checkouts;
  const headLocks = await headLocksOf(checkouts);
  clearOwnLocks(repository, headLocks, move);

  // Once the files are in, the move is finished even if it has been withdrawn.
  const filesAreIn = checkout !== undefined && (await alreadyShows(checkout, move));
  if (!filesAreIn) signal.throwIfAborted();

  let obstacle = findLock([refLockOf(repository), ...headLocks]) ?? (await findObstacle(repository, checkouts, move));
  if (obstacle) return obstacle;

  await moveUnderLock(checkout ?? repository.git, branchRef(repository.target), move, async () => {
    // The person may have switched branch since the look above. They cannot now.
    const [current] = await findCheckouts(repository);
    if (current?.cwd !== checkout?.cwd) {
      obstacle = { reason: `${repository.target} is being checked out or left.`, isBrief: true };
      return false;
    }

    if (checkout && !filesAreIn) {
      await checkout.attempt(["update-index", "-q", "--refresh"]);
      await checkout.run(["read-tree", "-m", "-u", "--no-recurse-submodules", move.base, move.candidate]);
    }
    return true;
  });
  return obstacle;
}

async function settleMove(
  repository: Repository,
  move: Move,
  signal: AbortSignal,
): Promise<CommandResult<"landing.move">> {
  for (let tried = 1; ; tried += 1) {
    // After a crash the move may have happened already, and the target may have gone further since.
    const tip = await targetCommit(repository);
    if (await repository.git.isAncestor(move.candidate, tip)) return { outcome: "moved" };
    if (tip !== move.base) return { outcome: "outdated" };

    try {
      const obstacle = await tryToMove(repository, move, signal);
      if (!obstacle) return { outcome: "moved" };
      if (!obstacle.isBrief || tried === tries) return { outcome: "obstructed", reason: obstacle.reason };
    } catch (error) {
      // Most likely a race with one of the person's git commands. The next try sees what it did.
      if (signal.aborted || tried === tries) throw error;
    }
    await sleep(betweenTriesMs);
  }
}

export const moveTarget: Executor<"landing.move"> = async ({ home, signal }, { site, submissionId, ...move }) => {
  const repository = openRepository(home, site);
  const result = await settleMove(repository, move, signal);

  if (result.outcome !== "obstructed") await repository.git.attempt(["update-ref", "-d", candidateRef(submissionId)]);
  return result;
};

/** Ends when a move is worth trying again: the way is clear, or the target has moved. */
export const watchObstacle: Executor<"landing.watch"> = async ({ home, signal }, { site, ...move }) => {
  const repository = openRepository(home, site);

  for (;;) {
    await sleep(watchEveryMs, undefined, { signal });
    const checkouts = await findCheckouts(repository);
    const locks = [refLockOf(repository), ...(await headLocksOf(checkouts))];

    if ((await targetCommit(repository)) !== move.base) return { outcome: "cleared" };
    if (!findLock(locks) && !(await findObstacle(repository, checkouts, move))) return { outcome: "cleared" };
  }
};
