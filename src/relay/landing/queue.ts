// One queue for each target of a repository, shared by every plan. It lands one submission at a time.

import type { CommandInput } from "../../protocol/commands.ts";
import { commitMessage } from "../../protocol/commit-message.ts";
import { getSpawned } from "../agents/index.ts";
import { issueCommand, withdrawCommands } from "../runners/index.ts";
import type { Transaction } from "../store/store.ts";
import { fromJson, type SubmissionRow, toJson } from "../store/tables.ts";
import type { Terms } from "./submissions.ts";

/** A repository's gates and moves run one at a time, since its tests may share ports or a database. */
export function gateLane(repositoryId: string): string {
  return `gate:${repositoryId}`;
}

export async function updateSubmission(tx: Transaction, id: string, change: Partial<SubmissionRow>): Promise<void> {
  await tx.db.updateTable("submissions").set(change).where("id", "=", id).execute();
}

/** The move for a submission that has passed the gate, if it has. */
export function moveOf({ id, terms, base, candidate }: SubmissionRow): CommandInput<"landing.move"> | undefined {
  if (base === null || candidate === null) return undefined;
  return { site: fromJson(terms).site, submissionId: id, base, candidate };
}

/** Starts the oldest waiting submission, unless one is under way. */
export function advanceQueue(tx: Transaction, { repositoryId, target }: SubmissionRow): void {
  tx.afterReactions(`queue:${repositoryId}:${target}`, async () => {
    const queue = tx.db
      .selectFrom("submissions")
      .selectAll()
      .where((row) => row.and({ projectId: tx.projectId, repositoryId, target }))
      .limit(1);
    if (await queue.where("status", "in", ["gating", "moving"]).executeTakeFirst()) return;

    const next = await queue.where("status", "=", "queued").orderBy("seq").executeTakeFirst();
    if (next) await takeNextStep(tx, next);
  });
}

/** The one place that orders the target moved, and only to a candidate that the gate has passed. */
export async function takeNextStep(tx: Transaction, submission: SubmissionRow): Promise<void> {
  const { id, commit, repositoryId } = submission;
  const address = { ...submission, ownerId: id, lane: gateLane(repositoryId) };

  const move = moveOf(submission);
  if (move) {
    await updateSubmission(tx, id, { status: "moving" });
    await issueCommand(tx, "landing.move", address, move);
    return;
  }

  const { base: since } = (await getSpawned(tx.db, submission.agentId)).workspace;
  if (commit === null || since === null) throw new Error(`${id} was queued without a commit`);
  const { site, checks } = fromJson(submission.terms);
  const message = commitMessage(fromJson(submission.message));
  await updateSubmission(tx, id, { status: "gating" });
  await issueCommand(tx, "landing.gate", address, { site, checks, submissionId: id, commit, since, message });
  tx.emit("submission.gating", submission, { submissionId: id, gate: checks.gate?.run ?? null });
}

/** Gives a held or failed submission its old place in the queue, under new terms if there are any. */
export async function requeueSubmission(tx: Transaction, submission: SubmissionRow, terms?: Terms): Promise<void> {
  await withdrawCommands(tx, submission.id, ["landing.watch"]);
  await updateSubmission(tx, submission.id, { status: "queued", reason: null, terms: terms && toJson(terms) });
  tx.emit("submission.released", submission, { submissionId: submission.id });
  advanceQueue(tx, submission);
}
