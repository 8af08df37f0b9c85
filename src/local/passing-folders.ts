// Temporary folders that last for one piece of work. Each is named for its process, so that a kill leaves none for long.

import { mkdtemp, readdir, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { identify } from "./process-table.ts";

export async function withPassingFolder<Result>(work: (folder: string) => Promise<Result>): Promise<Result> {
  const folder = await mkdtemp(join(tmpdir(), `muster-passing-${process.pid}-`));

  try {
    return await work(folder);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Removes those whose process has gone. One of another user's cannot be removed, and is left to them. */
export async function sweepPassingFolders(): Promise<void> {
  for (const name of await readdir(tmpdir()).catch(() => [])) {
    const pid = Number(/^muster-passing-(\d+)-/.exec(name)?.[1]);
    if (pid && !identify(pid)) await rm(join(tmpdir(), name), { recursive: true }).catch(() => {});
  }
}
