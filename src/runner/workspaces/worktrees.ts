// Making and removing the worktrees that live in MUSTER_HOME.

import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import type { Git, Worktree } from "../../local/git.ts";
import type { Job, Repository } from "../job.ts";
import { Lanes } from "../lanes.ts";
import { runToEnd } from "../processes/run-to-end.ts";

const gitTimeoutMs = 30 * 60_000;

/** git fails if it reads its list of worktrees while another git is adding to it. */
const worktreeList = new Lanes();

export function listWorktrees({ git, commonDirectory }: Repository): Promise<Worktree[]> {
  return worktreeList.run(commonDirectory, () => git.worktrees());
}

/** Runs a git command that calls the repository's hooks and filters, which may hang or start servers. */
export async function runGitWithHooks(job: Job, { cwd, variables }: Git, args: string[]): Promise<void> {
  const { code, how, output } = await runToEnd(job, { command: "git", args, cwd, variables }, gitTimeoutMs);
  if (code !== 0) throw new Error(`git ${args[0]} ${how}:\n${output}`);
}

/** `head` is what git should check out: a branch's name, or `--detach` and a commit. */
export async function addWorktree(job: Job, repository: Repository, path: string, head: string[]): Promise<void> {
  const { git, commonDirectory } = repository;
  await worktreeList.run(commonDirectory, () => git.run(["worktree", "add", "--no-checkout", path, ...head]));
  await runGitWithHooks(job, git.in(path), ["checkout", "--quiet", "--force", "--no-recurse-submodules"]);
}

/** Links inside the folder are removed, never followed. Other worktrees' records are not pruned. */
export async function removeWorktree(repository: Repository, path: string): Promise<void> {
  const { git, commonDirectory } = repository;
  if (existsSync(path)) await rm(path, { recursive: true, maxRetries: 3 });

  await worktreeList.run(commonDirectory, async () => {
    const isListed = (await git.worktrees()).some((worktree) => worktree.path === path);
    if (isListed) await git.run(["worktree", "remove", "--force", "--force", path]);
  });
}
