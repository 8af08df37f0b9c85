// Turning a worktree's files into git objects.

import { existsSync } from "node:fs";
import { copyFile, stat, utimes } from "node:fs/promises";
import { join } from "node:path";
import { newId } from "../protocol/ids.ts";
import { type Git, nulSeparated } from "./git.ts";
import { withPassingFolder } from "./passing-folders.ts";
import { sandboxAround } from "./sandbox/folder.ts";

/** The files in a workspace that are not its agent's work. */
export interface NotWork {
  leftBySetup: Record<string, string>;
  included?: string[];
}

export interface StagedChange {
  path: string;
  mode: string;
  /** All zeros for a deleted file. */
  object: string;
}

const operationMarkers = {
  "rebase-merge": "rebase",
  "rebase-apply": "rebase",
  MERGE_HEAD: "merge",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
  BISECT_LOG: "bisect",
};
/** These are refs, and so not files where refs are kept in a reftable. */
const markersInReftable = ["CHERRY_PICK_HEAD", "REVERT_HEAD"];

/** The git operation that a worktree is in the middle of, if any. */
export async function unfinishedOperation(git: Git): Promise<string | undefined> {
  const gitDirectory = await git.gitDirectory();
  const has = (name: string): boolean => existsSync(join(gitDirectory, name));

  for (const [marker, operation] of Object.entries(operationMarkers)) {
    if (has(marker)) return operation;
    if (markersInReftable.includes(marker) && has("reftable") && (await git.commitOf(marker))) return operation;
  }
  return undefined;
}

/** git rereads the files that are as new as its index. A newer copy would hide an edit of that second. */
export async function copyIndex(index: string, copy: string): Promise<void> {
  const { atime, mtime } = await stat(index);
  await copyFile(index, copy);
  await utimes(copy, atime, mtime);
}

async function onCopyInSandbox<Result>(git: Git, index: string, work: (git: Git) => Promise<Result>): Promise<Result> {
  const copy = await git.shell('set -e; [ ! -e "$1" ] || cp -p "$1" "$TMPDIR/$2"; printf %s "$TMPDIR/$2"', [
    index,
    newId("index"),
  ]);

  try {
    return await work(git.in(git.cwd, { GIT_INDEX_FILE: copy }));
  } finally {
    await git.shell('rm -f "$1"', [copy]);
  }
}

/** Runs git on a copy of the worktree's index, leaving the real one and its lock alone. */
export async function onIndexCopy<Result>(git: Git, work: (git: Git) => Promise<Result>): Promise<Result> {
  const index = join(await git.gitDirectory(), "index");
  if (sandboxAround(git.cwd)) return onCopyInSandbox(git, index, work);

  return withPassingFolder(async (folder) => {
    const copy = join(folder, "index");
    if (existsSync(index)) await copyIndex(index, copy);
    return work(git.in(git.cwd, { GIT_INDEX_FILE: copy }));
  });
}

export async function stagedChanges(git: Git, since = "HEAD"): Promise<StagedChange[]> {
  const output = await git.run([
    "diff-index",
    "--cached",
    "--raw",
    "--no-abbrev",
    "--no-renames",
    "--ignore-submodules=none",
    "-z",
    since,
    "--",
  ]);

  return Array.from(
    output.matchAll(/:\d+ (\d+) \w+ (\w+) \w+\0([^\0]+)\0/g),
    ([, mode = "", object = "", path = ""]) => ({
      path,
      mode,
      object,
    }),
  );
}

/** How the files differ from HEAD, ignored ones apart. */
export function uncommittedFiles(git: Git): Promise<StagedChange[]> {
  return onIndexCopy(git, async (copy) => {
    await copy.run(["add", "--all"]);
    return stagedChanges(copy);
  });
}

/** Stages every file, except the person's own and those that are still exactly as setup left them. */
export async function stageWork(git: Git, { leftBySetup, included }: NotWork): Promise<void> {
  await git.run(["add", "--all"]);

  const copied = new Set(included);
  if (copied.size === 0 && Object.keys(leftBySetup).length === 0) return;

  const leftovers = (await stagedChanges(git)).filter(
    ({ path, object }) => copied.has(path) || leftBySetup[path] === object,
  );
  await unstage(
    git,
    leftovers.map(({ path }) => path),
  );
}

export async function unstage(git: Git, paths: string[]): Promise<void> {
  if (paths.length === 0) return;
  const input = paths.map((path) => `${path}\0`).join("");
  await git.run(["reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul", "HEAD"], { input });
}

/** The folders that hold a repository of their own, whose contents git stores only as a pointer. */
export async function nestedRepositories(git: Git): Promise<string[]> {
  const pointers = nulSeparated(await git.run(["ls-files", "--stage", "-z"]))
    .filter((entry) => entry.startsWith("160000 "))
    .map((entry) => entry.slice(entry.indexOf("\t") + 1));
  const untracked = nulSeparated(await git.run(["ls-files", "--others", "--exclude-standard", "-z"]))
    .filter((path) => path.endsWith("/"))
    .map((path) => path.slice(0, -1));

  return [...pointers, ...untracked].filter((path) => existsSync(join(git.cwd, path, ".git")));
}
