// Work inside submodules, which a commit in the workspace holds only as a pointer.

import { join } from "node:path";
import { readIfPresent } from "../../local/files.ts";
import type { Git } from "../../local/git.ts";
import { fetchingFrom } from "../../local/sandbox/bring-out.ts";
import { nestedRepositories, stagedChanges, uncommittedFiles } from "../../local/staging.ts";
import { savedRefsOf } from "../../protocol/saved-refs.ts";
import { listSome, shortCommit } from "../../protocol/text.ts";
import type { Repository } from "../job.ts";
import {
  fetchQuietly,
  gitInStore,
  isPopulated,
  populatedSubmodules,
  type Submodule,
  startingPointsFile,
  submodulesOf,
  topModule,
} from "./submodules.ts";

type Leftovers = Record<string, string>;

/** The submodules as they stand, as path → object: each one's pointer, and its uncommitted files. */
export async function submoduleLeftovers(repository: Repository, git: Git): Promise<Leftovers> {
  const leftovers: Leftovers = {};

  for (const submodule of await populatedSubmodules(repository, topModule(repository, git))) {
    // A rebase moves the pointer and leaves the submodule where it was. Staging that would undo the move.
    leftovers[submodule.path] ??= submodule.pointer;
    for (const { path, object } of await uncommittedFiles(submodule.git))
      leftovers[join(submodule.path, path)] = object;
  }
  return leftovers;
}

async function editsIn(submodule: Submodule, leftBySetup: Leftovers): Promise<string[]> {
  const files = [...(await stagedChanges(submodule.git)), ...(await uncommittedFiles(submodule.git))];
  const edits = files.filter(({ path, object }) => leftBySetup[join(submodule.path, path)] !== object);
  return [...new Set(edits.map(({ path }) => join(submodule.path, path)))];
}

async function isReachable(git: Git, commit: string, from: string[]): Promise<boolean> {
  const { code, stdout } = await git.attempt(["rev-list", "--max-count=1", commit, "--not", ...from, "--"]);
  return code === 0 && stdout === "";
}

async function copyToStore(
  repository: Repository,
  { git }: Submodule,
  store: string,
  commits: string[],
  refFolder: string,
): Promise<void> {
  const refspecs = commits.map((commit) => `${commit}:${refFolder}/${commit}`);
  const settings = ["-c", "protocol.version=2", "-c", "core.fsync=all"];
  const { options, variables } = fetchingFrom(git);
  const outside = gitInStore(repository.git.in(store, variables), store);
  await outside.run([...settings, ...fetchQuietly, ...options, "--", git.cwd, ...refspecs]);
}

/** Why the staged work cannot land on account of a submodule, if it cannot. */
export async function findSubmoduleRefusal(
  repository: Repository,
  git: Git,
  target: string,
  leftBySetup: Leftovers,
): Promise<string | undefined> {
  const top = topModule(repository, git);
  const submodules = await submodulesOf(repository, top);
  if (submodules.length === 0) return undefined;

  for (const submodule of await populatedSubmodules(repository, top)) {
    const edits = await editsIn(submodule, leftBySetup);
    if (edits.length === 0) continue;
    return `Edits inside the submodule ${submodule.path} cannot land from here: ${listSome(edits)}. Commit and push them in the submodule, or undo them.`;
  }

  const changes = await stagedChanges(git, (await git.ask(["merge-base", target, "HEAD"])) ?? target);
  for (const submodule of submodules.filter(({ path }) => changes.some((change) => change.path === path))) {
    const { path, pointer, store } = submodule;
    if (store && (await isReachable(gitInStore(repository.git, store), pointer, ["--remotes", "--branches", "--tags"])))
      continue;

    if (!isPopulated(submodule) || !(await isReachable(submodule.git, pointer, ["--remotes"]))) {
      return `The submodule ${path} points to ${shortCommit(pointer)}, which is on no branch of its remote, so nobody else could check it out. Push that commit, or point the submodule back.`;
    }
    // The gate and later workspaces then need no network for it.
    if (store) await copyToStore(repository, submodule, store, [pointer], "refs/muster/pointers");
  }
  return undefined;
}

/** The newest of the commits that were made in the submodule and not pushed. */
async function ownCommits({ git }: Submodule): Promise<string[]> {
  const startingPoints = readIfPresent(join(await git.gitDirectory(), startingPointsFile))?.split("\n") ?? [];
  const input = startingPoints.map((commit) => `^${commit}\n`).join("");
  const listed = await git.run(["rev-list", "--parents", "--all", "--reflog", "--stdin", "--not", "--remotes"], {
    input,
  });

  const lines = listed.split("\n").map((line) => line.split(" "));
  const parents = new Set(lines.flatMap((line) => line.slice(1)));
  return lines.map(([commit = ""]) => commit).filter((commit) => commit !== "" && !parents.has(commit));
}

/** Saves commits in the person's copy of each submodule. Returns the repositories that hold what it cannot save. */
export async function saveSubmodules(
  repository: Repository,
  git: Git,
  workspaceId: string,
  leftBySetup: Leftovers,
): Promise<string[]> {
  const top = topModule(repository, git);
  const submodules = await populatedSubmodules(repository, top);
  const unsaved: string[] = [];

  for (const submodule of submodules) {
    const { path, store } = submodule;
    const commits = await ownCommits(submodule);
    if (store && commits.length > 0) await copyToStore(repository, submodule, store, commits, savedRefsOf(workspaceId));
    if ((!store && commits.length > 0) || (await editsIn(submodule, leftBySetup)).length > 0) unsaved.push(path);
  }

  for (const module of [top, ...submodules]) {
    const nested = (await nestedRepositories(module.git)).map((path) => join(module.path, path));
    unsaved.push(...nested.filter((path) => !submodules.some((submodule) => submodule.path === path)));
  }
  return unsaved;
}
