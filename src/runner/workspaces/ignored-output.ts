// Finds what a task wrote where git does not look, such as dist/report.md.

import { existsSync, lstatSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { type Git, nulSeparated } from "../../local/git.ts";

/** What installing and testing leave behind. Other caches mark their folder with a CACHEDIR.TAG. */
const caches = [
  /^(node_modules|\.venv|venv|__pycache__|\.tox|\.nox|\.hypothesis|\.gradle|\.turbo|\.next|\.nyc_output)$/,
  /^(coverage|\.coverage|\.DS_Store|\..*cache)$/,
  /\.(pyc|tsbuildinfo|egg-info)$/,
];
const mostFiles = 100;

export async function findIgnoredOutput(git: Git, sinceMs: number): Promise<string[]> {
  const ignored = await git.run(["ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z"]);
  const found = new Set<string>();

  async function visit(path: string): Promise<void> {
    if (found.size >= mostFiles || caches.some((pattern) => pattern.test(basename(path)))) return;

    const stats = lstatSync(join(git.cwd, path), { throwIfNoEntry: false });
    if (stats?.isFile() && stats.ctimeMs > sinceMs) found.add(path);
    if (!stats?.isDirectory() || existsSync(join(git.cwd, path, "CACHEDIR.TAG"))) return;
    for (const name of await readdir(join(git.cwd, path)).catch(() => [])) await visit(join(path, name));
  }

  for (const path of nulSeparated(ignored)) await visit(path);
  return [...found];
}
