// Saves whatever a workspace holds that has not landed. HEAD, the branch, the index and the files can all differ.

import { existsSync } from "node:fs";
import { branchRef, type Git } from "../../local/git.ts";
import { bringOut } from "../../local/sandbox/bring-out.ts";
import { onIndexCopy, stageWork, unfinishedOperation, unstage } from "../../local/staging.ts";
import { type SavedPart, savedParts, savedRefOf } from "../../protocol/saved-refs.ts";
import { type Repository, targetRef } from "../job.ts";
import { publishBranch } from "../sandbox/private-repository.ts";
import type { WorkspaceRecord } from "./record.ts";

type Parts = Partial<Record<SavedPart, string>>;

/** Whether a commit adds nothing to what has landed. A squash hides that from git, so the record is asked too. */
export async function hasLanded(repository: Repository, commit: string, landed: string | null): Promise<boolean> {
  if (commit === landed) return true;

  const { git } = repository;
  const targetTip = await git.commitOf(targetRef(repository));
  if (targetTip && (await git.isAncestor(commit, targetTip))) return true;
  return landed !== null && git.isAncestor(commit, landed);
}

/** A commit of the tree on top of HEAD, or HEAD itself if that already is the tree. */
async function snapshot(git: Git, head: string, tree: string, what: string, earlier?: string): Promise<string> {
  if (tree === (await git.treeOf(head))) return head;

  // A second commit of the same files would look like more work.
  const known = earlier && (await git.attempt(["rev-parse", `${earlier}^{tree}`, `${earlier}^@`])).stdout;
  if (earlier && known === `${tree}\n${head}\n`) return earlier;
  return git.run(["commit-tree", "--no-gpg-sign", "-p", head, "-m", `Save ${what}\n\nMuster-Saved: true`, tree]);
}

async function snapshotFolder(git: Git, record: WorkspaceRecord): Promise<Parts> {
  const head = await git.run(["rev-parse", "--verify", "HEAD"]);
  const midway = await unfinishedOperation(git);

  return onIndexCopy(git, async (copy) => {
    await unstage(copy, record.included ?? []);
    // An index with conflicts has no tree. Each side of them is in a commit already.
    const staged = await copy.attempt(["write-tree"]);
    await stageWork(copy, record);
    const filesTree = await copy.run(["write-tree"]);
    const indexTree = staged.code === 0 ? staged.stdout.trim() : filesTree;

    const files = await snapshot(
      git,
      head,
      filesTree,
      "uncommitted work",
      record.checkpoint?.[midway ? "unfinished" : "commit"],
    );
    const index = indexTree === filesTree ? head : await snapshot(git, head, indexTree, "staged work");
    // Files in the middle of a merge are kept, but are no place for a successor to start from.
    return { [midway ? "unfinished" : "work"]: files, ...(index !== head && { index }) };
  });
}

/** Makes commits, and gives them no ref. */
export async function snapshotWork(repository: Repository, record: WorkspaceRecord): Promise<Parts> {
  const { git } = repository;
  const parts: Parts = {};
  if (record.ready && existsSync(record.path)) {
    Object.assign(parts, await snapshotFolder(git.in(record.path), record));
    await bringOut(git, git.in(record.path), Object.values(parts));
    await publishBranch(repository, record.path);
  }
  return { ...parts, branch: await git.commitOf(branchRef(record.branch)) };
}

/** Returns the ref that holds the most of the work, or null if all of it has landed. */
export async function saveWork(
  repository: Repository,
  workspaceId: string,
  record: WorkspaceRecord,
  landed: string | null,
): Promise<string | null> {
  const { git } = repository;
  const parts = await snapshotWork(repository, record);

  const saved: string[] = [];
  for (const part of savedParts) {
    const commit = parts[part];
    if (commit === undefined || (await hasLanded(repository, commit, landed))) continue;

    await git.run(["-c", "core.fsync=all", "update-ref", savedRefOf(workspaceId, part), commit]);
    saved.push(savedRefOf(workspaceId, part));
  }
  return saved[0] ?? null;
}
