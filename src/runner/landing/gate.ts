import { rm } from "node:fs/promises";
import { basename, join } from "node:path";
import type { Checks, StepFailure } from "../../protocol/commands.ts";
import { explain } from "../../protocol/errors.ts";
import { shortCommit } from "../../protocol/text.ts";
import { type Executor, type Job, openRepository, type Repository, targetCommit } from "../job.ts";
import { runStep } from "../processes/run-to-end.ts";
import { addWorktree, removeWorktree } from "../workspaces/worktrees.ts";
import { candidateRef, squashOnto } from "./candidate.ts";

type RunChecks = (commit: string) => Promise<StepFailure | undefined>;

/**
 * Lends `work` a way to run setup and the gate on a commit, in a new worktree, so that nothing left by one
 * candidate can help another pass. The folder is named after the command: one that is delivered again after
 * a crash clears away what it left, even if it has been withdrawn since.
 */
async function withChecks<Result>(
  job: Job,
  repository: Repository,
  { setup, gate }: Checks,
  work: (runChecks: RunChecks) => Promise<Result>,
): Promise<Result> {
  const folder = join(job.home.folder("gates"), job.command.id);
  const git = repository.git.in(join(folder, basename(repository.checkout)));

  async function clear(): Promise<void> {
    await removeWorktree(repository, git.cwd);
    await rm(folder, { recursive: true, force: true });
  }

  await clear();
  job.signal.throwIfAborted();

  return work(async (commit) => {
    if (!gate) return undefined;

    try {
      await addWorktree(job, repository, git.cwd, ["--detach", commit]);
      return (await runStep(job, "setup", setup, git)) ?? (await runStep(job, "gate", gate, git));
    } finally {
      await clear().catch((error) => job.log("note", `Could not remove ${folder}: ${explain(error)}`));
    }
  });
}

export const checkTarget: Executor<"target.check"> = (job, { site, checks }) => {
  const repository = openRepository(job.home, site);

  return withChecks(job, repository, checks, async (runChecks) => {
    const commit = await targetCommit(repository);
    job.log("note", `Checking ${site.target} at ${shortCommit(commit)}, before any change.`);
    return (await runChecks(commit)) ?? { outcome: "passed" };
  });
};

export const gateSubmission: Executor<"landing.gate"> = (job, { site, checks, submissionId, ...work }) => {
  const repository = openRepository(job.home, site);

  return withChecks(job, repository, checks, async (runChecks) => {
    const base = await targetCommit(repository);
    const built = await squashOnto(repository.git, base, work);
    if (built.outcome !== "built") return built;

    const { candidate } = built;
    job.log("note", `Testing ${shortCommit(work.commit)} on ${site.target} at ${shortCommit(base)}.`);
    await repository.git.run(["update-ref", candidateRef(submissionId), candidate]);

    const failure = await runChecks(candidate);
    if (failure) await repository.git.attempt(["update-ref", "-d", candidateRef(submissionId)]);
    return failure ?? { outcome: "passed", base, candidate };
  });
};
