// An agent's branch in a mirror, for work that is to start from it. What is uncommitted stays here.

import { branchRef } from "../../local/git.ts";
import { MusterError } from "../../protocol/errors.ts";
import { savedRefOf } from "../../protocol/saved-refs.ts";
import { type Executor, openRepository } from "../job.ts";
import { publishNamedBranch } from "../sandbox/private-repository.ts";
import { publishRefs } from "./publish.ts";

export const sendBranch: Executor<"branch.send"> = async (job, { site, workspaceId, branch }) => {
  const repository = openRepository(job.home, site);
  await publishNamedBranch(job.home, repository, branch);
  const commit = await repository.git.commitOf(branchRef(branch));
  if (!commit) throw new MusterError("not_found", `There is no branch "${branch}".`);

  await publishRefs(job, repository, [{ name: savedRefOf(workspaceId, "shared-branch"), commit }]);
  return { outcome: "answered", commit };
};
