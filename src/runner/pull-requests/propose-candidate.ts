// Puts a candidate that passed the gate on its task's branch of the remote, and opens the pull request if none is.
// The branch only ever grows, so reviewers keep their place and nobody's push is overwritten.

import { openForge } from "../../local/forges/index.ts";
import { fetchBranch, pushBranch } from "../../local/remote-branch.ts";
import type { CommandInput, CommandResult, Proposal } from "../../protocol/commands.ts";
import { firstLine } from "../../protocol/text.ts";
import type { Job, Repository } from "../job.ts";
import { writeCommit } from "../landing/candidate.ts";
import type { Move } from "../landing/overlap.ts";
import { prepareBuilder } from "../landing/stack.ts";

/** A commit on top of the branch that has exactly the candidate's tree. */
async function continueBranch(
  job: Job,
  repository: Repository,
  tip: string,
  { base, candidate }: Move,
  message: string,
): Promise<string> {
  const { git } = repository;
  const tree = await git.treeOf(candidate);
  const isUpToDate = await git.isAncestor(base, tip);
  if (isUpToDate && tree === (await git.treeOf(tip))) return tip;

  const { builder } = await prepareBuilder(job, repository, "squash");
  return writeCommit(builder, tree, isUpToDate ? [tip] : [tip, base], message);
}

export async function proposeCandidate(
  job: Job,
  repository: Repository,
  { base, layers }: CommandInput<"landing.move">,
  { destination, branch, work, reopens }: Proposal,
): Promise<CommandResult<"landing.move">> {
  const { git } = repository;
  const { signal } = job;
  const { remote } = destination;
  const place = { remote, branch };
  const candidate = layers.at(-1)?.candidate ?? base;
  const forge = await openForge(git, destination, signal);

  // The forge is asked, and not the relay, which a crash may have kept from hearing of it.
  const [existing] = await forge.list(branch);
  if (existing?.state === "closed" && reopens) await forge.reopen(existing.number);
  else if (existing && existing.state !== "open") {
    return { outcome: "proposed", number: existing.number, url: existing.url, head: candidate };
  }

  const ownRef = `refs/muster/proposed/${branch}`;
  const own = await git.commitOf(ownRef);
  const tip = await fetchBranch(git, place, signal);
  if (tip && !(own && (await git.isAncestor(tip, own))) && !(await git.isAncestor(tip, work.commit))) {
    return { outcome: "diverged", branch: `${remote}/${branch}` };
  }

  const head = tip ? await continueBranch(job, repository, tip, { base, candidate }, work.message) : candidate;
  // Recorded first, so that a push whose reply is lost is still known as Muster's own.
  await git.run(["update-ref", ownRef, head]);
  const refusal = head === tip ? undefined : await pushBranch(git, place, { from: tip, to: head }, signal);
  if (refusal !== undefined) {
    const now = await fetchBranch(git, place, signal);
    if (now === tip) throw new Error(`The push of ${branch} to ${remote} failed.\n\n${refusal}`);
    if (now !== head) return { outcome: "outdated" };
  }

  const body = work.message.split("\n").slice(1).join("\n").trim();
  const wording = { title: firstLine(work.message, 200), body, isDraft: false };
  const { number, url } = existing ?? (await forge.open(branch, destination.base, wording));
  return { outcome: "proposed", number, url, head };
}
