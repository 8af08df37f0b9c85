// Reading a workspace's folder, which its agent may be using.

import { existsSync } from "node:fs";
import { copyFile, lstat, mkdtemp, readdir, rm, stat, utimes } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readRecord } from "../local/files.ts";
import { type Git, nulSeparated } from "../local/git.ts";
import type { Home } from "../local/home.ts";

/** The part of the runner's record that the CLI reads. */
export interface WorkspaceFolder {
  path: string;
  branch: string;
  borrowed?: boolean;
  ready: boolean;
  leftBySetup: Record<string, string>;
  included?: string[];
  saved?: object;
}

export function findFolder(home: Home, workspaceId: string): WorkspaceFolder | undefined {
  return readRecord(home.record("workspaces", workspaceId));
}

/** Without its .git file, git would take the folder for part of whatever repository lies above it. */
export function holdsWork({ path, ready, saved }: WorkspaceFolder): boolean {
  return ready && !saved && existsSync(join(path, ".git"));
}

/** Bytes on disk. Links are not followed, and a file that goes meanwhile counts for nothing. */
export async function sizeOf(folder: string): Promise<number> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  const files = await Promise.all(entries.map(({ name }) => lstat(join(folder, name)).catch(() => undefined)));

  let bytes = files.reduce((sum, file) => sum + (file?.blocks ?? 0) * 512, 0);
  for (const entry of entries) {
    if (entry.isDirectory()) bytes += await sizeOf(join(folder, entry.name));
  }
  return bytes;
}

async function leaveOutWhatIsNotWork(git: Git, { leftBySetup, included = [] }: WorkspaceFolder): Promise<void> {
  const leftovers = Object.entries(leftBySetup);
  if (leftovers.length + included.length === 0) return;

  const entries = nulSeparated(await git.run(["ls-files", "--stage", "-z"]));
  const staged = new Map(entries.map((entry) => [entry.slice(entry.indexOf("\t") + 1), entry.split(" ")[1]]));
  const untouched = leftovers.filter(([path, object]) => (staged.get(path) ?? "0".repeat(object.length)) === object);
  const input = [...included, ...untouched.map(([path]) => path)].map((path) => `${path}\0`).join("");
  if (input) await git.run(["reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul", "HEAD"], { input });
}

/** The tree that the workspace would hand in now. It is built on a copy of the index. */
export async function liveTree(git: Git, folder: WorkspaceFolder): Promise<string> {
  const index = join(await git.gitDirectory(), "index");
  const scratch = await mkdtemp(join(tmpdir(), "muster-index-"));
  const copy = join(scratch, "index");

  try {
    // git rereads the files that are as new as its index, so the copy must be no newer.
    const { atime, mtime } = await stat(index);
    await copyFile(index, copy);
    await utimes(copy, atime, mtime);

    const onCopy = git.in(git.cwd, { GIT_INDEX_FILE: copy });
    await onCopy.run(["add", "--all"]);
    await leaveOutWhatIsNotWork(onCopy, folder);
    return await onCopy.run(["write-tree"]);
  } finally {
    await rm(scratch, { recursive: true });
  }
}
