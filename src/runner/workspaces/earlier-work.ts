// Work that a new workspace starts from, in place of the target.

import type { Home } from "../../local/home.ts";
import { MusterError } from "../../protocol/errors.ts";
import { savedRefOf } from "../../protocol/saved-refs.ts";
import { type Repository, targetCommit } from "../job.ts";
import { findWorkspace } from "./record.ts";

interface EarlierWork {
  base: string;
  commit: string;
}

export async function inheritedWork(
  home: Home,
  repository: Repository,
  id: string | null,
): Promise<EarlierWork | undefined> {
  if (id === null) return undefined;

  const { git } = repository;
  const commit =
    (await git.commitOf(savedRefOf(id, "work"))) ??
    (await git.commitOf(savedRefOf(id, "branch"))) ??
    (await git.commitOf(savedRefOf(id, "checkpoint")));
  // Work that was done on another runner has no record here.
  const base = findWorkspace(home, id)?.base;
  return base && commit ? { base, commit } : namedWork(repository, commit);
}

export async function namedWork(repository: Repository, from: string | undefined): Promise<EarlierWork | undefined> {
  if (from === undefined) return undefined;

  const { git, target } = repository;
  const commit = await git.commitOf(from);
  const base = commit && (await git.ask(["merge-base", await targetCommit(repository), commit]));
  if (commit && base) return { base, commit };
  throw new MusterError(
    "not_found",
    commit ? `${from} shares no history with ${target}.` : `There is no branch "${from}".`,
  );
}
