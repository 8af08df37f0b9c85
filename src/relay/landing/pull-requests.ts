// A task's pull request. Its submission is held while that is open, so the queue moves on. The watch outlives the
// submission, since the pull request can merge or close while the agent is at work on the next one.

import type { CommandInput, CommandResult, Proposal } from "../../protocol/commands.ts";
import { taskBranch } from "../../protocol/pull-requests.ts";
import { updateWorkspace } from "../agents/index.ts";
import { issueCommand, withdrawCommands } from "../runners/index.ts";
import type { Transaction } from "../store/store.ts";
import { type Database, fromJson, type PullRequestRow, type SubmissionRow, toJson } from "../store/tables.ts";
import { holdSubmission, markLanded } from "./outcomes.ts";
import { updateSubmission, workOf } from "./queries.ts";

type TaskKey = Pick<PullRequestRow, "planId" | "taskId">;
type WatchOptions = Pick<CommandInput<"pullRequest.watch">, "untilItEnds" | "isUnreadable">;

function keyOf({ id, planId, taskId }: SubmissionRow): TaskKey {
  if (planId === null || taskId === null) throw new Error(`${id} belongs to no task`);
  return { planId, taskId };
}

export function listPullRequests(db: Database, planId: string): Promise<PullRequestRow[]> {
  return db.selectFrom("pullRequests").selectAll().where("planId", "=", planId).execute();
}

export function findPullRequest(db: Database, { planId, taskId }: TaskKey): Promise<PullRequestRow | undefined> {
  return db
    .selectFrom("pullRequests")
    .selectAll()
    .where((row) => row.and({ planId, taskId }))
    .executeTakeFirst();
}

export async function savePullRequest({ db }: Transaction, pull: PullRequestRow): Promise<void> {
  await db
    .insertInto("pullRequests")
    .values(pull)
    .onConflict((conflict) => conflict.columns(["planId", "taskId"]).doUpdateSet(pull))
    .execute();
}

/** What takes the place of a move, for work that lands through a pull request. */
export async function proposalFor(db: Database, submission: SubmissionRow): Promise<Proposal | undefined> {
  const { destination } = fromJson(submission.terms);
  if (!destination) return undefined;

  const key = keyOf(submission);
  // A close that Muster has seen failed the task, so new work means that the person has retried it.
  const reopens = (await findPullRequest(db, key))?.closed === 1;
  return { destination, branch: taskBranch(key.planId, key.taskId), work: workOf(submission), reopens };
}

export function stopWatching(tx: Transaction, { planId, taskId }: TaskKey): Promise<void> {
  return withdrawCommands(tx, `${planId}/${taskId}`, ["pullRequest.watch"]);
}

export async function watchPullRequest(
  tx: Transaction,
  pull: PullRequestRow,
  { runnerId, terms }: SubmissionRow,
  options: WatchOptions,
): Promise<void> {
  const { planId, taskId, number, head, generation } = pull;
  const { site, destination } = fromJson(terms);
  if (!destination) throw new Error(`${pull.submissionId} lands through no pull request`);

  const input = { site, destination, planId, taskId, number, head, generation, seen: fromJson(pull.seen), ...options };
  await issueCommand(tx, "pullRequest.watch", { runnerId, planId, taskId, ownerId: `${planId}/${taskId}` }, input);
}

export async function markProposed(
  tx: Transaction,
  submission: SubmissionRow,
  { number, url, head }: Pick<PullRequestRow, "number" | "url" | "head">,
): Promise<void> {
  const key = keyOf(submission);
  const earlier = await findPullRequest(tx.db, key);
  const pull: PullRequestRow = {
    ...key,
    number,
    url,
    head,
    submissionId: submission.id,
    generation: (earlier?.generation ?? 0) + 1,
    closed: 0,
    seen: earlier?.seen ?? toJson<string[]>([]),
  };
  await savePullRequest(tx, pull);
  await stopWatching(tx, key);

  const isCurrent = submission.status === "moving";
  if (isCurrent) await holdSubmission(tx, submission, { cause: "pull-request", reason: `${url} waits to be merged.` });
  tx.emit("pullRequest.pushed", submission, { url });
}

/** The work leaves the queue, and is its agent's again. */
export async function markReturned(tx: Transaction, submission: SubmissionRow, reason: string): Promise<void> {
  await updateSubmission(tx, submission, { status: "returned", heldFor: null, reason });
  await updateWorkspace(tx, submission.agentId, { status: "active" });
}

export async function markMerged(
  tx: Transaction,
  submission: SubmissionRow,
  { base, commit, isWhole }: Extract<CommandResult<"pullRequest.watch">, { outcome: "merged" }>,
): Promise<void> {
  await markLanded(tx, submission, base, commit);
  // What merged is not just what was pushed, so the workspace's own commits are saved when it goes.
  if (!isWhole) await updateWorkspace(tx, submission.agentId, { landed: null });
}
