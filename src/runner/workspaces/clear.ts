// A second try at a folder that was kept.

import { rmdir } from "node:fs/promises";
import { dirname } from "node:path";
import { branchRef, type Git } from "../../local/git.ts";
import { savedParts, savedRefOf } from "../../protocol/saved-refs.ts";
import { shortCommit } from "../../protocol/text.ts";
import { type Executor, openRepository } from "../job.ts";
import { deleteRefs } from "../remote/mirror.ts";
import { findWorkspace, recordWorkspace } from "./record.ts";
import { retireWorkspace } from "./retire.ts";
import { retireScratch } from "./scratch.ts";
import { listWorktrees, removeWorktree } from "./worktrees.ts";

interface Copy {
  of: string;
  ref: string;
  commit: string;
}

/** The folder may have changed since it was saved, and saving it again would then replace the only copy. */
async function copySavedRefs(git: Git, workspaceId: string): Promise<Copy[]> {
  const copies: Copy[] = [];

  for (const part of savedParts) {
    const of = savedRefOf(workspaceId, part);
    const commit = await git.commitOf(of);
    if (!commit) continue;

    const ref = `${of}-${shortCommit(commit)}`;
    await git.run(["-c", "core.fsync=all", "update-ref", ref, commit]);
    copies.push({ of, ref, commit });
  }
  return copies;
}

async function dropNeedlessCopies(git: Git, copies: Copy[]): Promise<void> {
  for (const { of, ref, commit } of copies) {
    const isSameFiles = (await git.treeOf(commit)) === (await git.treeOf(of));
    const isSameWork = isSameFiles && (await git.run(["rev-list", `${commit}^@`, "--not", of, "--"])) === "";
    if (isSameWork || (await git.isAncestor(commit, of))) await git.run(["update-ref", "-d", ref, commit]);
  }
}

export const clearWorkspace: Executor<"workspace.clear"> = async (job, { discard, ...input }) => {
  const { site, workspaceId } = input;
  const scratch = await retireScratch(job, workspaceId, { discard });
  if (scratch) return scratch;

  const repository = openRepository(job.home, site);
  // What a mirror saves goes to the home, which keeps what it replaces.
  const copies = repository.isMirror ? [] : await copySavedRefs(repository.git, workspaceId);
  const result = await retireWorkspace(job, input);
  await dropNeedlessCopies(repository.git, copies);

  const record = findWorkspace(job.home, workspaceId);
  if (!discard || !record || result.keptBecause === null) return result;
  if ((await listWorktrees(repository)).some(({ path, locked }) => locked && path === record.path)) return result;

  recordWorkspace(job.home, workspaceId, { ...record, saved: { savedRef: result.savedRef } });
  await removeWorktree(repository, record.path);
  await rmdir(dirname(record.path)).catch(() => {});
  // `muster gc` drops the refs at the home, and cannot reach these.
  if (repository.isMirror) {
    await deleteRefs(repository, [
      branchRef(record.branch),
      ...savedParts.map((part) => savedRefOf(workspaceId, part)),
    ]);
  }
  return { ...result, keptBecause: null };
};
