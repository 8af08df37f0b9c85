// A submission's life:
//
//   pinning → queued → gating → moving → landed
//      ↓         ↑        ↓        ↓
//   refused      └──── held ←──────┘      (an obstacle or an error; a moved target goes straight to queued)
//   unchanged          conflicted, failed
//
// It can be cancelled at any point before the target moves.

import type { Checks, Site } from "../../protocol/commands.ts";
import { commitMessage } from "../../protocol/commit-message.ts";
import { newId } from "../../protocol/ids.ts";
import { isLive } from "../../protocol/statuses.ts";
import { type Spawned, subjectOf, workspaceAddress } from "../agents/index.ts";
import { issueCommand, withdrawCommands } from "../runners/index.ts";
import type { Transaction } from "../store/store.ts";
import { type Database, fromJson, type MessageParts, type SubmissionRow, toJson } from "../store/tables.ts";
import { advanceQueue, updateSubmission } from "./queue.ts";

export interface Terms {
  site: Site;
  checks: Checks;
}

export async function findSubmission(db: Database, id: string | null): Promise<SubmissionRow | undefined> {
  if (id === null) return undefined;
  return db.selectFrom("submissions").selectAll().where("id", "=", id).executeTakeFirst();
}

/** Has the workspace's work committed and pinned. `submission.queued`, `.refused` or `.unchanged` follows. */
export async function submit(tx: Transaction, spawned: Spawned, terms: Terms, message: MessageParts): Promise<string> {
  const { agent, workspace } = spawned;
  const { site } = terms;
  const id = newId("submission");

  await tx.db
    .insertInto("submissions")
    .values({
      id,
      projectId: tx.projectId,
      ...subjectOf(agent),
      runnerId: workspace.runnerId,
      repositoryId: site.repositoryId,
      target: site.target,
      terms: toJson(terms),
      message: toJson(message),
      status: "pinning",
      conflictedPaths: toJson<string[]>([]),
      createdAt: tx.now,
    })
    .execute();

  const conflicts = await tx.db
    .selectFrom("submissions")
    .select("conflictedPaths")
    .where("agentId", "=", agent.id)
    .where("status", "=", "conflicted")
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
    },
  );
  return id;
}

/** A move that is already under way may still land. `submission.landed` then says so. */
export async function cancelSubmission(tx: Transaction, id: string | null): Promise<void> {
  const submission = await findSubmission(tx.db, id);
  if (!submission || !isLive(submission.status)) return;

  await withdrawCommands(tx, submission.id, ["workspace.submit", "landing.gate", "landing.move", "landing.watch"]);
  await updateSubmission(tx, submission.id, { status: "cancelled" });
  advanceQueue(tx, submission);
}
