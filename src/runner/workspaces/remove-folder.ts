import { chmod, lstat, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { hasCode } from "../../protocol/errors.ts";

async function makeWritable(folder: string): Promise<void> {
  await chmod(folder, 0o700);
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    if (entry.isDirectory()) await makeWritable(join(folder, entry.name));
  }
}

/** Removes read-only folders too, such as Go's module cache. Links are removed, never followed. */
export async function removeFolder(path: string): Promise<void> {
  const remove = (): Promise<void> => rm(path, { recursive: true, force: true, maxRetries: 3 });

  // `rm` reports its first failure while it is still removing other entries, which may vanish under the repair.
  for (let triesLeft = 5; ; triesLeft -= 1) {
    try {
      return await remove();
    } catch (error) {
      const isRefusal = ["EACCES", "EPERM", "ENOTEMPTY"].some((code) => hasCode(error, code));
      if (!isRefusal || triesLeft === 0 || !(await lstat(path)).isDirectory()) throw error;
      await makeWritable(path).catch(() => {});
    }
  }
}
