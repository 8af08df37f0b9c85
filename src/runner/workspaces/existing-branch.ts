// Working on a branch of the person's own. Muster only adds commits to it.

import { branchRef } from "../../local/git.ts";
import { MusterError } from "../../protocol/errors.ts";
import type { Repository } from "../job.ts";
import { listWorktrees } from "./worktrees.ts";

/** Returns the branch's tip, after moving it forward to an earlier attempt's saved work where that builds on it. */
export async function borrowBranch(repository: Repository, branch: string, saved: string | undefined): Promise<string> {
  const { git, target } = repository;
  const ref = branchRef(branch);
  const orCut = 'use the mode "new" to work on a branch cut from it.';

  // The file system may ignore case, and a branch may be another name for the target.
  const realRef = (await git.ask(["symbolic-ref", "--quiet", ref])) ?? ref;
  if (realRef.toLowerCase() === branchRef(target).toLowerCase()) {
    const message = `Cannot work on "${branch}": it is the target, which only the queue moves.`;
    throw new MusterError("invalid_input", message, 'Remove "resumeWorkspace".');
  }

  const tip = await git.commitOf(ref);
  if (!tip)
    throw new MusterError("not_found", `There is no local branch "${branch}".`, "Create it, or correct its name.");

  const holder = (await listWorktrees(repository)).find((worktree) => worktree.branch === realRef);
  if (holder) {
    const message = `Cannot work on "${branch}": it is checked out in ${holder.path}.`;
    throw new MusterError("wrong_state", message, `Switch that checkout to another branch, or ${orCut}`);
  }

  if (saved === undefined || !(await git.isAncestor(tip, saved))) return tip;
  await git.run(["update-ref", "-m", "muster: work of an earlier attempt", ref, saved, tip]);
  return saved;
}
