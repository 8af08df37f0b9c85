import type { StepFailure } from "../../protocol/commands.ts";
import { shortCommit } from "../../protocol/text.ts";
import { type Executor, openRepository, targetCommit } from "../job.ts";
import { candidateRef, squashOnto } from "./candidate.ts";
import { type ChecksFailure, runChecks } from "./run-checks.ts";

function reportOf({ step, ...failure }: ChecksFailure): StepFailure {
  return failure;
}

export const checkTarget: Executor<"target.check"> = async (job, { site, checks }) => {
  job.signal.throwIfAborted();
  const repository = openRepository(job.home, site);
  const commit = await targetCommit(repository);

  job.log("note", `Checking ${site.target} at ${shortCommit(commit)}, before any change.`);
  const failure = await runChecks(job, repository, checks, commit, {});
  return failure ? reportOf(failure) : { outcome: "passed" };
};

export const gateSubmission: Executor<"landing.gate"> = async (job, { site, checks, submissionId, ...work }) => {
  job.signal.throwIfAborted();
  const repository = openRepository(job.home, site);
  const base = await targetCommit(repository);
  const built = await squashOnto(repository.git, base, work);
  if (built.outcome !== "built") return built;

  const { candidate } = built;
  job.log("note", `Testing ${shortCommit(work.commit)} on ${site.target} at ${shortCommit(base)}.`);
  await repository.git.run(["update-ref", candidateRef(submissionId), candidate]);

  const failure = await runChecks(job, repository, checks, candidate, {});
  if (failure) await repository.git.attempt(["update-ref", "-d", candidateRef(submissionId)]);
  return failure ? reportOf(failure) : { outcome: "passed", base, candidate };
};
