// Runs setup and the gate on a commit.

import { rm } from "node:fs/promises";
import { basename, join } from "node:path";
import type { Variables } from "../../local/environment.ts";
import type { Checks, StepFailure } from "../../protocol/commands.ts";
import type { Job, Repository } from "../job.ts";
import { runStep } from "../processes/run-to-end.ts";
import { addWorktree, removeWorktree } from "../workspaces/worktrees.ts";

export type ChecksFailure = StepFailure & { step: "setup" | "gate" };

/** Returns the failure, if there is one. `variables` are for the gate alone. */
export async function runChecks(
  job: Job,
  repository: Repository,
  { setup, gate }: Checks,
  commit: string,
  variables: Variables,
): Promise<ChecksFailure | undefined> {
  if (!gate) return undefined;

  const folder = join(job.home.folder("gates"), job.command.id);
  const git = repository.git.in(join(folder, basename(repository.checkout)));
  await removeWorktree(repository, git.cwd);

  try {
    await addWorktree(job, repository, git.cwd, ["--detach", commit]);
    const setupFailure = await runStep(job, "setup", setup, git);
    if (setupFailure) return { ...setupFailure, step: "setup" };

    const gateFailure = await runStep(job, "gate", gate, git.in(git.cwd, variables));
    return gateFailure && { ...gateFailure, step: "gate" };
  } finally {
    await removeWorktree(repository, git.cwd);
    await rm(folder, { recursive: true, force: true });
  }
}
