// A write that is repeated with the same key has one effect: its result is stored in the same transaction.

import { createCipheriv, createDecipheriv, createHash, createHmac, randomBytes } from "node:crypto";
import { MusterError } from "../../protocol/errors.ts";
import type { JobContext } from "../job.ts";
import { systemStream, type Transaction } from "../store/store.ts";

const keptMs = 7 * 24 * 3_600_000;
const longestKey = 200;

interface KeyedCall {
  callerId: string;
  key: string;
  /** What was asked, to tell a repeat from another call that reuses the key. */
  request: unknown;
  /** The caller's token, if the result must not be readable from the database alone. */
  sealWith: string | undefined;
}

function keyFrom(token: string): Buffer {
  return createHmac("sha256", token).update("reply").digest();
}

function seal(text: string, token: string): string {
  const nonce = randomBytes(12);
  const cipher = createCipheriv("aes-256-gcm", keyFrom(token), nonce);
  const sealed = Buffer.concat([cipher.update(text), cipher.final()]);
  return Buffer.concat([nonce, cipher.getAuthTag(), sealed]).toString("base64");
}

function unseal(stored: string, token: string): string {
  const bytes = Buffer.from(stored, "base64");
  const cipher = createDecipheriv("aes-256-gcm", keyFrom(token), bytes.subarray(0, 12));
  cipher.setAuthTag(bytes.subarray(12, 28));
  return Buffer.concat([cipher.update(bytes.subarray(28)), cipher.final()]).toString();
}

function keyReused(): MusterError {
  const message = "This idempotency key was already used for a different call.";
  return new MusterError("idempotency_key_reused", message, "Use a new key for each call.");
}

export async function onceForKey<Result>(
  tx: Transaction,
  { callerId, key, request, sealWith }: KeyedCall,
  work: (tx: Transaction) => Promise<Result>,
): Promise<Result> {
  if (key.length === 0 || key.length > longestKey) {
    throw new MusterError("invalid_input", `An idempotency key has 1 to ${longestKey} characters.`);
  }

  const fingerprint = createHash("sha256").update(JSON.stringify(request)).digest("hex");
  const earlier = await tx.db
    .selectFrom("replies")
    .select(["fingerprint", "reply"])
    .where("callerId", "=", callerId)
    .where("key", "=", key)
    .executeTakeFirst();

  if (earlier && earlier.fingerprint !== fingerprint) throw keyReused();
  if (earlier) return JSON.parse(sealWith ? unseal(earlier.reply, sealWith) : earlier.reply).result;

  const result = await work(tx);
  const text = JSON.stringify({ result });
  const reply = sealWith ? seal(text, sealWith) : text;
  const kept = await tx.db
    .insertInto("replies")
    .values({ callerId, key, fingerprint, reply, createdAt: tx.now })
    .onConflict((conflict) => conflict.doNothing())
    .returning("key")
    .executeTakeFirst();

  // Repeats share a lock, so whatever took the key meanwhile was a different call.
  if (!kept) throw keyReused();
  return result;
}

export function forgetOldReplies({ write, now }: JobContext): Promise<void> {
  return write(systemStream, async (tx) => {
    await tx.db
      .deleteFrom("replies")
      .where("createdAt", "<", now - keptMs)
      .execute();
  });
}
