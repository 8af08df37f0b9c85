import type { SubmissionStatus } from "../../protocol/statuses.ts";
import { updateWorkspace } from "../agents/index.ts";
import { type CommandEnds, issueCommand } from "../runners/index.ts";
import type { Transaction } from "../store/store.ts";
import { fromJson, type SubmissionRow, toJson } from "../store/tables.ts";
import { advanceQueue, moveOf, requeueSubmission, takeNextStep, updateSubmission } from "./queue.ts";
import { findSubmission } from "./submissions.ts";

/** A command's report counts only while its submission is still waiting for it. */
async function waitingIn(tx: Transaction, id: string, status: SubmissionStatus): Promise<SubmissionRow | undefined> {
  const submission = await findSubmission(tx.db, id);
  return submission?.status === status ? submission : undefined;
}

async function hold(tx: Transaction, submission: SubmissionRow, reason: string): Promise<void> {
  await updateSubmission(tx, submission.id, { status: "held", reason });
  tx.emit("submission.held", submission, { submissionId: submission.id, reason });
}

async function markUnchanged(tx: Transaction, submission: SubmissionRow): Promise<void> {
  await updateSubmission(tx, submission.id, { status: "unchanged" });
  await updateWorkspace(tx, submission.agentId, { status: "merged", landed: submission.commit });
  tx.emit("submission.unchanged", submission, { submissionId: submission.id });
}

export const landingCommandEnds: CommandEnds<"workspace.submit" | "landing.gate" | "landing.move" | "landing.watch"> = {
  async "workspace.submit"(tx, submissionId, end) {
    const submission = await waitingIn(tx, submissionId, "pinning");
    if (!submission || end.outcome === "withdrawn") return;
    if (end.outcome === "unchanged") return markUnchanged(tx, submission);

    if (end.outcome !== "pinned") {
      await updateSubmission(tx, submissionId, { status: "refused", reason: end.reason });
      tx.emit("submission.refused", submission, { submissionId, reason: end.reason });
      return;
    }

    const message = toJson({
      ...fromJson(submission.message),
      ownMessage: end.ownMessage,
      accepted: end.acceptedMessage,
    });
    await updateSubmission(tx, submissionId, { status: "queued", commit: end.commit, message });
    await updateWorkspace(tx, submission.agentId, { status: "ready" });
    tx.emit("submission.queued", submission, { submissionId, commit: end.commit });
    advanceQueue(tx, submission);
  },

  async "landing.gate"(tx, submissionId, end) {
    const submission = await waitingIn(tx, submissionId, "gating");
    if (!submission || end.outcome === "withdrawn") return;
    advanceQueue(tx, submission);

    switch (end.outcome) {
      case "passed": {
        const tested = { base: end.base, candidate: end.candidate };
        await updateSubmission(tx, submissionId, tested);
        return takeNextStep(tx, { ...submission, ...tested });
      }
      case "unchanged":
        return markUnchanged(tx, submission);
      case "error":
        return hold(tx, submission, end.reason);
      case "conflicted":
        await updateSubmission(tx, submissionId, { status: "conflicted", conflictedPaths: toJson(end.paths) });
        await updateWorkspace(tx, submission.agentId, { status: "conflict" });
        return tx.emit("submission.conflicted", submission, { submissionId, paths: end.paths });
      case "failed":
        await updateSubmission(tx, submissionId, { status: "failed", reason: end.reason });
        await updateWorkspace(tx, submission.agentId, { status: "active" });
        return tx.emit("submission.failed", submission, { submissionId, reason: end.reason, output: end.output });
    }
  },

  async "landing.move"(tx, submissionId, end) {
    const submission = await findSubmission(tx.db, submissionId);
    const move = submission && moveOf(submission);
    if (!submission || !move) return;
    advanceQueue(tx, submission);

    // This is recorded even after a cancel that came too late: the target has moved.
    if (end.outcome === "moved") {
      await updateSubmission(tx, submissionId, { status: "landed" });
      await updateWorkspace(tx, submission.agentId, { status: "merged", landed: submission.commit });
      return tx.emit("submission.landed", submission, { submissionId, commit: move.candidate });
    }
    if (submission.status !== "moving") return;

    switch (end.outcome) {
      case "outdated":
        await updateSubmission(tx, submissionId, { status: "queued", base: null, candidate: null });
        return tx.emit("submission.outdated", submission, { submissionId });
      case "obstructed":
        await issueCommand(tx, "landing.watch", { ...submission, ownerId: submissionId }, move);
        return hold(tx, submission, end.reason);
      case "error":
        return hold(tx, submission, end.reason);
    }
  },

  async "landing.watch"(tx, submissionId, end) {
    const submission = await waitingIn(tx, submissionId, "held");
    // After an error it stays held, and the request that is already open is the way on.
    if (submission && end.outcome === "cleared") await requeueSubmission(tx, submission);
  },
};
