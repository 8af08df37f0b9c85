// Remembers the files that git does not track in a gate worktree, and takes away what a gate has added to them.

import { lstatSync, type Stats } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { type Git, nulSeparated } from "../../local/git.ts";
import { removeFolder } from "../workspaces/remove-folder.ts";

type Stamp = Pick<Stats, "ino" | "mode" | "size" | "nlink" | "mtimeMs" | "ctimeMs">;

export type Inventory = Map<string, Stamp>;

/** A tool makes these again when it misses them, so a changed one is just deleted. */
const caches = /(^|\/)(node_modules\/\.(cache|vite|vitest)|__pycache__)(\/|$)/;

/** Ignored or not. A folder with nothing tracked in it is one entry. */
export async function listUntracked(git: Git): Promise<string[]> {
  const listed = await git.run(["-c", "core.fsmonitor=false", "ls-files", "--others", "--directory", "-z"]);
  return nulSeparated(listed).map((path) => path.replace(/\/$/, ""));
}

/** `visit` returns whether to look inside a folder. Links are not followed. */
async function walk(top: string, paths: string[], visit: (path: string, stats: Stats) => boolean): Promise<void> {
  for (const path of paths) {
    const stats = lstatSync(`${top}/${path}`);
    if (!visit(path, stats) || !stats.isDirectory()) continue;

    const inside = (await readdir(`${top}/${path}`)).map((name) => `${path}/${name}`);
    await walk(top, inside, visit);
  }
}

export async function takeInventory(top: string, paths: string[]): Promise<Inventory> {
  const inventory: Inventory = new Map();
  await walk(top, paths, (path, { ino, mode, size, nlink, mtimeMs, ctimeMs }) => {
    inventory.set(path, { ino, mode, size, nlink, mtimeMs, ctimeMs });
    return true;
  });
  return inventory;
}

function isUnchanged(before: Stamp, now: Stats): boolean {
  if (before.mode !== now.mode) return false;
  if (now.isDirectory()) return true;

  // No program can set ctime back. It also moves when pnpm or uv links the same file into another worktree.
  const isShared = before.nlink > 1 || now.nlink > 1;
  const looksSame = before.ino === now.ino && before.size === now.size && before.mtimeMs === now.mtimeMs;
  return looksSame && (isShared || before.ctimeMs === now.ctimeMs);
}

/** Removes whatever is not as the inventory has it. Returns whether all that it lists is still there. */
export async function restoreInventory(top: string, paths: string[], inventory: Inventory): Promise<boolean> {
  const missing = new Set(inventory.keys());
  const strays: string[] = [];

  await walk(top, paths, (path, stats) => {
    const before = inventory.get(path);
    if (before && isUnchanged(before, stats)) return missing.delete(path);
    strays.push(path);
    return false;
  });

  for (const path of strays) await removeFolder(join(top, path));
  return [...missing].every((path) => caches.test(path));
}
