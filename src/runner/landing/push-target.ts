// Moves a target that is a branch of a remote. What the remote holds decides the outcome, and not what the push said.

import { pushBranch, trackingRef } from "../../local/remote-branch.ts";
import type { CommandInput, CommandResult } from "../../protocol/commands.ts";
import { fetchTarget, type Job, type Repository } from "../job.ts";

export async function pushTarget(
  { signal, toldToStop }: Job,
  repository: Repository,
  remote: string,
  { base, layers }: CommandInput<"landing.move">,
): Promise<CommandResult<"landing.move">> {
  const { git, target } = repository;
  const place = { remote, branch: target };
  const candidate = layers.at(-1)?.candidate ?? base;

  // A withdrawal interrupts neither this nor the push: the relay must learn whether the target moved.
  async function findOutcome(): Promise<{ outcome: "moved" | "outdated" } | undefined> {
    const tip = await fetchTarget(repository, toldToStop);
    if (await git.isAncestor(candidate, tip)) return { outcome: "moved" };
    return tip === base ? undefined : { outcome: "outdated" };
  }

  const earlier = await findOutcome();
  if (earlier) return earlier;
  signal.throwIfAborted();

  const refusal = await pushBranch(git, place, { from: base, to: candidate }, toldToStop);
  if (refusal === undefined) {
    // git does this itself, except in a clone of another single branch. The next tasks start from this ref.
    await git.attempt(["update-ref", "-m", "update by push", trackingRef(place), candidate, base]);
    return { outcome: "moved" };
  }

  const next = `Approve to push again. If ${target} is protected, use \`muster run --pr\` or "land.to: pull-request".`;
  const reason = `The push to ${remote}/${target} failed.\n\n${refusal}\n\n${next}`;
  const blocked = layers.map(({ submissionId }) => ({ submissionId, reason }));
  return (await findOutcome()) ?? { outcome: "obstructed", blocked, clearsByItself: false };
}
