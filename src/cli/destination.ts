// Checks the remote that a plan's work is bound for, before anything starts.

import { branchRef, type Git } from "../local/git.ts";
import { fetchBranch } from "../local/remote-branch.ts";
import { explain, MusterError } from "../protocol/errors.ts";
import type { PinnedConfig } from "../protocol/repository-config.ts";
import { suggest } from "../protocol/suggest.ts";
import { count } from "../protocol/text.ts";

export interface Upstream {
  remote: string;
  commit: string;
  warning: string | undefined;
}

async function chooseRemote(git: Git, { target, land }: PinnedConfig): Promise<string> {
  const remotes = (await git.run(["remote"])).split("\n").filter(Boolean);
  const tracked = await git.ask(["config", "--get", `branch.${target}.remote`]);
  const remote = land.remote ?? remotes.find((name) => name === tracked) ?? "origin";
  if (remotes.includes(remote)) return remote;

  const hint = remotes.length > 0 ? suggest(remote, remotes) : `Add it: git remote add ${remote} URL`;
  throw new MusterError("invalid_input", `There is no remote "${remote}" to send the work to.`, hint);
}

export async function fetchUpstream(git: Git, config: PinnedConfig): Promise<Upstream> {
  const { target } = config;
  const remote = await chooseRemote(git, config);
  const commit = await fetchBranch(git, { remote, branch: target }).catch((error) => {
    throw new MusterError("invalid_input", explain(error), `\`git fetch ${remote}\` must work without a prompt.`);
  });
  if (!commit) {
    const hint = `Push it with \`git push ${remote} ${target}\`, or pass another --target.`;
    throw new MusterError("invalid_input", `${remote} has no branch "${target}".`, hint);
  }

  const ahead = Number(await git.run(["rev-list", "--count", branchRef(target), "--not", commit, "--"]));
  const warning = `Tasks start from ${remote}/${target}, and will not see ${count(ahead, "commit")} on ${target} that you have not pushed.`;
  return { remote, commit, warning: ahead > 0 ? warning : undefined };
}
