// Pushes the branch that a plan landed on, and opens or updates its one pull request.

import { openForge } from "../../local/forges/index.ts";
import { fetchBranch, pushBranch } from "../../local/remote-branch.ts";
import { type Executor, openRepository, targetCommit } from "../job.ts";

export const proposePlan: Executor<"plan.propose"> = async ({ home, signal }, { site, destination, wording }) => {
  const repository = openRepository(home, site);
  const { git, target } = repository;
  const { remote, base } = destination;
  const place = { remote, branch: target };
  const forge = await openForge(git, destination, signal);

  const tip = await targetCommit(repository);
  const pushed = await fetchBranch(git, place, signal);
  if (!pushed || !(await git.isAncestor(tip, pushed))) {
    if (pushed && !(await git.isAncestor(pushed, tip))) {
      throw new Error(`Someone else has pushed to ${target}. Merge ${remote}/${target} into ${target}.`);
    }
    const refusal = await pushBranch(git, place, { from: pushed, to: tip }, signal);
    if (refusal !== undefined) throw new Error(`The push of ${target} to ${remote} failed.\n\n${refusal}`);
  }

  // One that has merged or closed stands for the plan until the plan has more work.
  const existing = (await forge.list(target)).find(({ state, head }) => state === "open" || head === tip);
  if (existing?.state === "open") await forge.reword(existing.number, wording);
  const { url } = existing ?? (await forge.open(target, base, wording));
  return { outcome: "proposed", url };
};
