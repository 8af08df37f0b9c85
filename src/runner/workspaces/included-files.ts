// The person's untracked files, such as .env, that `.worktreeinclude` asks for in every worktree.

import { existsSync, lstatSync, realpathSync } from "node:fs";
import { cp } from "node:fs/promises";
import { dirname, join } from "node:path";
import { nulSeparated } from "../../local/git.ts";
import { isWithin } from "../../local/paths.ts";
import type { Repository } from "../job.ts";
import { personsCheckout } from "./place.ts";

/** The list is read from the person's checkout, so no agent can ask for more. */
export async function listIncluded(repository: Repository): Promise<string[]> {
  const git = repository.git.in(personsCheckout(repository));
  if (!existsSync(join(git.cwd, ".worktreeinclude"))) return [];

  const listed = await git.run(["ls-files", "--others", "--ignored", "--exclude-from=.worktreeinclude", "-z"]);
  return nulSeparated(listed).filter((path) => !path.endsWith("/") && existsSync(join(git.cwd, path)));
}

/** Whether a new file can be made there, without replacing one or passing through a link that leads out. */
function isVacant(worktree: string, path: string): boolean {
  let folder = dirname(path);
  while (!existsSync(folder)) folder = dirname(folder);

  const real = realpathSync(folder);
  return isWithin(worktree, real) && lstatSync(real).isDirectory() && !lstatSync(path, { throwIfNoEntry: false });
}

/** Returns the files that it copied. A link is copied as the file it leads to, so an edit never reaches that. */
export async function copyIncluded(repository: Repository, worktree: string, files: string[]): Promise<string[]> {
  const vacant = files.filter((file) => isVacant(worktree, join(worktree, file)));
  for (const file of vacant) {
    await cp(join(personsCheckout(repository), file), join(worktree, file), { dereference: true, recursive: true });
  }
  return vacant;
}
