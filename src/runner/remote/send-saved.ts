// Work that is saved in a mirror goes home, where the person can find it.

import { savedParts, savedRefOf } from "../../protocol/saved-refs.ts";
import { shortCommit } from "../../protocol/text.ts";
import type { Job, Repository } from "../job.ts";
import type { WorkspaceRecord } from "../workspaces/record.ts";
import { deleteRefs, writeRefs } from "./mirror.ts";
import { publishRefs, type Ref } from "./publish.ts";

async function listSaved({ git }: Repository, workspaceId: string): Promise<Ref[]> {
  const refs: Ref[] = [];
  for (const part of savedParts) {
    const commit = await git.commitOf(savedRefOf(workspaceId, part));
    if (commit) refs.push({ name: savedRefOf(workspaceId, part), commit });
  }
  return refs;
}

/** What a forfeited workspace holds beyond its checkpoint, under names that its successor will not write. */
async function beyondCheckpoint({ git }: Repository, saved: Ref[], record: WorkspaceRecord): Promise<Ref[]> {
  const { commit: passedOn = record.inherited ?? record.base, unfinished } = record.checkpoint ?? {};
  const extra: Ref[] = [];

  for (const { name, commit } of saved) {
    if (commit === unfinished || (await git.isAncestor(commit, passedOn))) continue;
    if (extra[0] && (await git.isAncestor(commit, extra[0].commit))) continue;
    extra.push({ name: name.replace(/(\w+)$/, `extra-$1-${shortCommit(commit)}`), commit });
  }
  return extra;
}

/** Returns the ref, at the home, that holds the most. The mirror keeps its copy until the home has one. */
export async function sendSavedWork(
  job: Job,
  repository: Repository,
  workspaceId: string,
  record: WorkspaceRecord,
): Promise<string | null> {
  const saved = await listSaved(repository, workspaceId);
  if (saved.length === 0) return null;

  const refs = record.isForfeited ? await beyondCheckpoint(repository, saved, record) : saved;
  if (!(await publishRefs(job, repository, refs))) {
    await writeRefs(
      repository,
      refs.map(({ commit }) => [`refs/muster/undelivered/${commit}`, commit]),
    );
  }
  await deleteRefs(
    repository,
    saved.map(({ name }) => name),
  );
  return refs[0]?.name ?? null;
}
