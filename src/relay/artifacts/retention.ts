// Deletes old artifacts that nothing links to, content that no artifact has, and uploads that never ended.

import type { JobContext } from "../job.ts";
import { systemStream, type Transaction } from "../store/store.ts";
import { contentsLock, discard } from "./content.ts";

const artifactsPerBatch = 500;
const stalledMs = 10 * 60_000;
/** Each takes many writes, and the other jobs wait meanwhile. */
const contentsPerSweep = 20;

/** Returns whether there may be more. */
async function forgetBatch(tx: Transaction): Promise<boolean> {
  const { db, projectId, now, settings } = tx;
  const links = db.selectFrom("artifactLinks").select("artifactId").where("projectId", "=", projectId);
  const old = db
    .selectFrom("artifacts")
    .select("id")
    .where("projectId", "=", projectId)
    .where("uploadedAt", "<", now - settings.retentionMs)
    .except(links.clearSelect().select("artifactId as id"))
    .limit(artifactsPerBatch);
  const forgotten = await db.deleteFrom("artifacts").where("id", "in", old).returning("sha256").execute();
  if (forgotten.length === 0) return false;

  await tx.lockLast(contentsLock);
  const hashes = forgotten.map(({ sha256 }) => sha256);
  await db
    .updateTable("contents")
    .set({ state: "discarded", sha256: null })
    .where("sha256", "in", hashes)
    .where("sha256", "not in", db.selectFrom("artifacts").select("sha256").where("sha256", "in", hashes))
    .execute();
  return forgotten.length === artifactsPerBatch;
}

export async function forgetOldArtifacts({ db, write }: JobContext): Promise<void> {
  for (const { id } of await db.selectFrom("projects").select("id").execute()) {
    for (let hasMore = true; hasMore; ) hasMore = await write(id, forgetBatch);
  }
}

export async function sweepContent({ db, now, write }: JobContext): Promise<void> {
  const unwanted = await db
    .selectFrom("contents")
    .select("id")
    .where("state", "in", ["discarded", "uploading"])
    .where((row) => row.or([row("state", "=", "discarded"), row("touchedAt", "<", now - stalledMs)]))
    .limit(contentsPerSweep)
    .execute();
  for (const { id } of unwanted) await discard(id, (work) => write(systemStream, work, id));
}
