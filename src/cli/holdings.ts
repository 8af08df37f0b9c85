// What each workspace of a repository still holds: the relay's record, beside the folders and refs that exist.

import { existsSync } from "node:fs";
import type { Checkout } from "../local/checkout.ts";
import { branchRef, type Git } from "../local/git.ts";
import { repositoryIdOf } from "../local/repositories.ts";
import { lastRecord, usesOtherRelay } from "../local/services.ts";
import { findFolder } from "../local/workspace-folder.ts";
import type { WorkspaceHistory } from "../protocol/operations/workspace-upkeep.ts";
import { savedParts, savedRefsOf } from "../protocol/saved-refs.ts";
import type { Context } from "./context.ts";

export interface HeldRef {
  name: string;
  commit: string;
  landed: boolean;
}

export interface Holding extends WorkspaceHistory {
  folder: string | null;
  refs: HeldRef[];
}

/** Oldest first. */
export async function readHistory(
  { client }: Context,
  filter: { repositoryId: string; planId?: string; taskId?: string },
): Promise<WorkspaceHistory[]> {
  const all: WorkspaceHistory[] = [];

  for (;;) {
    const { workspaces } = await client.call("workspaces.history", { ...filter, after: all.at(-1)?.id });
    if (workspaces.length === 0) return all.sort((a, b) => a.createdAt.localeCompare(b.createdAt));
    all.push(...workspaces);
  }
}

/** Name → commit. */
export async function listRefs(git: Git, ...prefixes: string[]): Promise<Map<string, string>> {
  const lines = (await git.run(["for-each-ref", "--format=%(refname) %(objectname)", ...prefixes])).split("\n");
  return new Map(lines.filter(Boolean).map((line) => line.split(" ") as [string, string]));
}

/** The workspace's saved refs, and then its submissions from the latest. */
export function refsOf({ id, submissions }: WorkspaceHistory, refs: Map<string, string>): string[] {
  const prefix = `${savedRefsOf(id)}/`;
  const wanted = new Set([
    ...savedParts.map((part) => prefix + part),
    ...[...refs.keys()].filter((name) => name.startsWith(prefix)),
    ...submissions.map((submission) => `refs/muster/submissions/${submission.id}`).reverse(),
  ]);
  return [...wanted].filter((name) => refs.has(name));
}

/** Those of the commits that exist, and are in the history of one of the tips. */
async function reachable(git: Git, commits: string[], tips: string[]): Promise<Set<string>> {
  const lines = (items: string[]): string => items.map((item) => `${item}\n`).join("");
  const checked = await git.run(["cat-file", "--batch-check=%(objectname)"], { input: lines(commits) });
  const existing = checked.split("\n").filter((line) => /^[0-9a-f]+$/.test(line));

  const input = lines([...existing, ...tips.map((tip) => `^${tip}`)]);
  const beyond = new Set((await git.run(["rev-list", "--ignore-missing", "--stdin"], { input })).split("\n"));
  return new Set(existing.filter((commit) => !beyond.has(commit)));
}

/**
 * Those of the commits whose work has landed. A squash hides that from git, so the relay's record says. A landing
 * that the person has since dropped from the target does not count: its ref may be the last copy.
 */
export async function findLanded(git: Git, history: WorkspaceHistory[], commits: string[]): Promise<Set<string>> {
  const targets = [...new Set(history.map(({ target }) => target))];
  const patterns = targets.flatMap((target) => [branchRef(target), `refs/remotes/*/${target}`]);
  const tips = targets.length === 0 ? [] : [...(await listRefs(git, ...patterns)).values()];

  const submissions = history.flatMap((workspace) => workspace.submissions);
  const candidates = submissions.flatMap(({ candidate }) => candidate ?? []);
  const onTarget = await reachable(git, candidates, tips);
  const landed = submissions.filter(({ status, candidate }) => status === "unchanged" || onTarget.has(candidate ?? ""));
  return reachable(git, commits, [...tips, ...landed.flatMap(({ commit }) => commit ?? [])]);
}

/** A name is free again once its branch has gone, and the person may have taken it. */
async function isPersonsBranch(git: Git, ref: string): Promise<boolean> {
  const log = await git.run(["log", "--walk-reflogs", "--no-show-signature", "--format=%gs", ref, "--"]);
  return /^branch: (created|renamed|copied)/im.test(log);
}

/** Every workspace that this repository has had, oldest first. */
export async function listHoldings(context: Context, { git, location }: Checkout): Promise<Holding[]> {
  const { home } = context;
  if (!usesOtherRelay() && !lastRecord(home, "relay")) return [];

  const history = await readHistory(context, { repositoryId: repositoryIdOf(home, location) });
  const refs = await listRefs(git, "refs/muster", branchRef("agent"));
  const landed = await findLanded(git, history, [...refs.values()]);
  const lastHolders = new Map(history.map(({ branch, id }) => [branch, id]));

  const holdings: Holding[] = [];
  for (const workspace of history) {
    const names = refsOf(workspace, refs);
    const branch = branchRef(workspace.branch ?? "");
    const isLastHolder = refs.has(branch) && lastHolders.get(workspace.branch) === workspace.id;
    // A workspace in the person's checkout has no record, and its branch is theirs as a borrowed one is.
    const record = findFolder(home, workspace.id);
    if (isLastHolder && record && !record.borrowed && !(await isPersonsBranch(git, branch))) names.push(branch);

    const path = record?.path;
    const held = names.map((name) => ({ name, commit: refs.get(name) ?? "" }));
    holdings.push({
      ...workspace,
      folder: path && existsSync(path) ? path : null,
      refs: held.map((ref) => ({ ...ref, landed: landed.has(ref.commit) })),
    });
  }
  return holdings;
}

/** The ref with the most of the work that did not land. */
export function unlandedWork({ refs }: Holding): HeldRef | undefined {
  return refs.find(({ landed }) => !landed);
}

/** Undefined if nothing of it is left. */
export function whyKept(holding: Holding): { kept: string; detail: string } | undefined {
  const { inUse, folder, keptBecause, keptOn, refs } = holding;
  if (inUse) return { kept: "in use", detail: folder ?? "" };
  if (folder) return { kept: "kept folder", detail: keptBecause ?? folder };
  if (keptOn)
    return {
      kept: "kept folder",
      detail: `On ${keptOn.runner}${keptOn.online ? "" : ", which is away"}: ${keptBecause}`,
    };

  const work = unlandedWork(holding);
  if (work) return { kept: "saved ref", detail: work.name };
  return refs.length > 0 ? { kept: "landed", detail: "Only refs are left. `muster gc` drops them." } : undefined;
}
