// A submission's life:
//
//   pinning → in-review → queued ⇄ gating ⇄ moving → landed
//      ↓          ↓         ↑        ↓        ↓
//   refused    returned     └────── held ←────┘
//   unchanged                      conflicted, failed, unchanged, passed
//
// It can be cancelled at any point before the target moves.

import { commitMessage, type MessageParts } from "../../protocol/commit-message.ts";
import { newId } from "../../protocol/ids.ts";
import { isLive } from "../../protocol/statuses.ts";
import { type Spawned, subjectOf, updateWorkspace, workspaceAddress } from "../agents/index.ts";
import { homeRunnerOf } from "../remote/index.ts";
import { type CommandEnds, issueCommand, withdrawCommands } from "../runners/index.ts";
import type { Transaction } from "../store/store.ts";
import { fromJson, type SubmissionRow, type Terms, toJson } from "../store/tables.ts";
import { markUnchanged } from "./outcomes.ts";
import { findSubmission, listInQueue, openQueue, updateQueue, updateSubmission } from "./queries.ts";
import { advanceQueue, withdrawFromBatch } from "./queue.ts";
import { listUnapproved, startReview } from "./review.ts";

export interface NewSubmission {
  terms: Terms;
  message: MessageParts;
  /** See `Work.since`. */
  since: string | null;
  /** Reviewers beyond those of the terms. */
  reviewers: string[];
  /** It goes ahead of what was handed in up to this long before it, and of nothing older. */
  headStartMs: number;
  /** It is tested alone and unreviewed, and ends `passed` where another would land. */
  isTrial?: boolean;
}

/** Has the workspace's work committed and pinned. `submission.queued`, `.refused` or `.unchanged` follows. */
export async function submit(tx: Transaction, spawned: Spawned, submission: NewSubmission): Promise<string> {
  const { terms, message, since, reviewers, headStartMs } = submission;
  const { agent, workspace } = spawned;
  const { site, checks, protection } = terms;
  const id = newId("submission");

  // Queues are listed by their rows, and a target's first work may wait long for its review.
  await openQueue(tx, site);
  await tx.db
    .insertInto("submissions")
    .values({
      id,
      projectId: tx.projectId,
      ...subjectOf(agent),
      runnerId: (await homeRunnerOf(tx.db, tx.projectId, site.repositoryId)).id,
      repositoryId: site.repositoryId,
      target: site.target,
      terms: toJson(terms),
      message: toJson(message),
      status: "pinning",
      since,
      rank: tx.now - headStartMs,
      review: toJson({ reviewers: [...new Set([...terms.reviewers, ...reviewers])], reasons: [] }),
      judgeAnyway: 0,
      isTrial: submission.isTrial ? 1 : 0,
      conflictedPaths: toJson<string[]>([]),
      createdAt: tx.now,
    })
    .execute();

  const conflicts = await tx.db
    .selectFrom("submissions")
    .select("conflictedPaths")
    .where((row) => row.and({ planId: agent.planId ?? "", taskId: agent.taskId ?? "", status: "conflicted" }))
    .execute();
  await issueCommand(
    tx,
    "workspace.submit",
    { ...workspaceAddress(spawned), ownerId: id },
    {
      site,
      workspaceId: workspace.id,
      submissionId: id,
      message: commitMessage(message),
      messageParts: message,
      conflictedPaths: [...new Set(conflicts.flatMap((row) => fromJson(row.conflictedPaths)))],
      inspection: {
        ...protection,
        gate: checks.gate?.run ?? null,
        unapproved: await listUnapproved(tx, site.repositoryId),
      },
    },
  );
  return id;
}

/** A move that is already under way may still land. `submission.landed` then says so. */
export async function cancelSubmission(tx: Transaction, id: string | null): Promise<void> {
  const submission = await findSubmission(tx.db, id);
  if (!submission || !isLive(submission.status)) return;

  await withdrawCommands(tx, submission.id, ["workspace.submit", "landing.watch"]);
  await updateSubmission(tx, submission, { status: "cancelled" });
  await withdrawFromBatch(tx, submission);
  tx.emit("submission.cancelled", submission, { submissionId: submission.id });
}

/** Gives a held submission its old place in the queue. `terms` means that the person asked for this. */
export async function requeueSubmission(tx: Transaction, submission: SubmissionRow, terms?: Terms): Promise<void> {
  const { heldFor } = submission;
  if (terms && heldFor === "red") {
    await updateSubmission(tx, submission, { judgeAnyway: 1 });
    await updateQueue(tx, await openQueue(tx, submission), { redTree: null });
  }

  await withdrawCommands(tx, submission.id, ["landing.watch"]);
  await updateSubmission(tx, submission, {
    status: "queued",
    heldFor: null,
    reason: null,
    ...(terms && { terms: toJson(terms) }),
  });
  tx.emit("submission.released", submission, { submissionId: submission.id });
  advanceQueue(tx, submission);
  if (terms && heldFor === "error") await requeueAfterError(tx, submission);
}

/** A full disk or a locked signer stops all that is in the queue, and the person should have to say "try again" once. */
async function requeueAfterError(tx: Transaction, answered: SubmissionRow): Promise<void> {
  for (const other of await listInQueue(tx.db, answered, ["held"])) {
    if (other.heldFor === "error") await requeueSubmission(tx, other);
  }
}

export const submissionCommandEnds: CommandEnds<"workspace.submit" | "landing.watch"> = {
  async "workspace.submit"(tx, submissionId, end) {
    const submission = await findSubmission(tx.db, submissionId);
    if (submission?.status !== "pinning" || end.outcome === "withdrawn") return;
    if (end.outcome === "unchanged") return markUnchanged(tx, submission);

    if (end.outcome !== "pinned") {
      await updateSubmission(tx, submission, { status: "refused", reason: end.reason });
      return tx.emit("submission.refused", submission, { submissionId, reason: end.reason });
    }

    const message = toJson({
      ...fromJson(submission.message),
      ownMessage: end.ownMessage,
      accepted: end.acceptedMessage,
    });
    await updateSubmission(tx, submission, { commit: end.commit, message, paths: toJson(end.paths) });
    await updateWorkspace(tx, submission.agentId, { status: "ready", checkpoint: end.commit });
    tx.emit("submission.queued", submission, { submissionId, commit: end.commit });
    await startReview(tx, submission, end);
  },

  async "landing.watch"(tx, submissionId, end) {
    const submission = await findSubmission(tx.db, submissionId);
    // After an error it stays held, and the request that is already open is the way on.
    if (submission?.status === "held" && end.outcome === "cleared") await requeueSubmission(tx, submission);
  },
};
