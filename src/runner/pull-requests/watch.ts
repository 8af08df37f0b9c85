// Watches a task's pull request until there is something to tell the relay.

import type { Forge, PullRequestDetail } from "../../local/forges/forge.ts";
import { openForge } from "../../local/forges/index.ts";
import type { CommandInput, CommandResult } from "../../protocol/commands.ts";
import { explain } from "../../protocol/errors.ts";
import type { Remark } from "../../protocol/pull-requests.ts";
import { clip, shortCommit } from "../../protocol/text.ts";
import { type Executor, fetchTarget, openRepository, type Repository } from "../job.ts";
import { mergeTrees } from "../landing/candidate.ts";
import { pollingPauses } from "../landing/polling-pauses.ts";

type Watch = CommandInput<"pullRequest.watch">;
type News = CommandResult<"pullRequest.watch">;

const mostRemarks = 50;
const remarkCharacters = 4000;
const failuresBeforeTelling = 3;

async function confirmMerge(
  repository: Repository,
  { head, mergeCommit }: PullRequestDetail,
  watch: Watch,
  signal: AbortSignal,
): Promise<News> {
  const { git, target } = repository;
  // The tasks that need this one start from what is fetched here.
  const tip = await fetchTarget(repository, signal);
  if (!(await git.commitOf(mergeCommit)) || !(await git.isAncestor(mergeCommit, tip))) {
    throw new Error(`It was merged as ${shortCommit(mergeCommit)}, which is not on ${target}.`);
  }

  const base = await git.run(["rev-parse", `${mergeCommit}^`]);
  return { outcome: "merged", base, commit: mergeCommit, isWhole: head === watch.head };
}

/** On a public repository anybody can comment, and an agent acts with the person's rights. */
async function trustedComments(forge: Forge, watch: Watch, verdicts: Map<string, boolean>): Promise<Remark[]> {
  const remarks: Remark[] = [];

  for (const { id, author, authorId, place, text } of await forge.reviewComments(watch.number)) {
    if (watch.seen.includes(id)) continue;
    if (!verdicts.has(authorId)) verdicts.set(authorId, await forge.mayPush(authorId));
    if (verdicts.get(authorId)) remarks.push({ id, title: `${author} commented${place ? ` on ${place}` : ""}`, text });
  }
  return remarks;
}

export const watchPullRequest: Executor<"pullRequest.watch"> = async ({ home, signal }, watch) => {
  const repository = openRepository(home, watch.site);
  const { git } = repository;
  const verdicts = new Map<string, boolean>();

  async function look(): Promise<News | undefined> {
    const forge = await openForge(git, watch.destination, signal);
    const pull = await forge.get(watch.number);
    if (pull.state === "merged") return confirmMerge(repository, pull, watch, signal);
    if (pull.state === "closed") return { outcome: "closed" };

    // For a moment after a push, a forge still speaks of the commit before it.
    const isBehind =
      pull.head !== watch.head && (await git.commitOf(pull.head)) && (await git.isAncestor(pull.head, watch.head));
    if (watch.untilItEnds || isBehind) return undefined;

    if (pull.conflicts && (await mergeTrees(git, await fetchTarget(repository, signal), watch.head)).conflicts) {
      return { outcome: "conflicted" };
    }

    const checks = (await pull.failedChecks())
      .map(({ id, name, text }) => ({ id: `check-${id}`, title: `The check "${name}" failed`, text }))
      .filter(({ id }) => !watch.seen.includes(id));
    const remarks = [...checks, ...(await trustedComments(forge, watch, verdicts))]
      .slice(0, mostRemarks)
      .map((remark) => ({ ...remark, text: clip(remark.text, remarkCharacters) }));
    return remarks.length > 0 ? { outcome: "remarked", remarks } : undefined;
  }

  const pause = pollingPauses(signal);
  // Trouble that has been told is told again only after a good look.
  let failures = watch.isUnreadable ? failuresBeforeTelling : 0;

  for (;;) {
    await pause();
    try {
      const news = await look();
      if (news) return news;
      failures = 0;
    } catch (error) {
      signal.throwIfAborted();
      failures += 1;
      if (failures === failuresBeforeTelling) return { outcome: "unreadable", reason: clip(explain(error), 2000) };
    }
  }
};
