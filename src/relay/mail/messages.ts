// Stored messages. A message's id is the cursor of its event, so mail and events share one order.

import { type ExpressionBuilder, type ExpressionWrapper, type RawBuilder, type SqlBool, sql } from "kysely";
import { MusterError } from "../../protocol/errors.ts";
import type { MessageView } from "../../protocol/mail.ts";
import type { Call } from "../call.ts";
import { precompiled } from "../store/precompiled.ts";
import { type Database, fromJson, type MessageRow, type Tables, toTimestamp } from "../store/tables.ts";
import { nameOf } from "./participants.ts";

export const broadcastConversation = "*";

export function idOf(seq: number): string {
  return `msg-${seq}`;
}

export function seqOf(id: string): number {
  return Number(id.slice("msg-".length));
}

/** A direct or group conversation is known by its participants' names. */
export function conversationOf(names: string[]): string {
  return [...new Set(names)].sort().join(",");
}

/** Null for a channel or a broadcast, which the whole project may read. */
export function participantsOf(conversation: string): string[] | null {
  return conversation === broadcastConversation || conversation.startsWith("#") ? null : conversation.split(",");
}

export function showMessage(message: MessageRow): MessageView {
  const { seq, sender, addressee, body, attachments, createdAt, thread, reactions } = message;
  return {
    id: idOf(seq),
    from: sender,
    to: addressee,
    body,
    attachments: attachments === null ? undefined : fromJson(attachments),
    at: toTimestamp(createdAt),
    thread: thread === null ? undefined : idOf(thread),
    reactions: reactions === null ? undefined : fromJson(reactions),
  };
}

/** The one rule for who reads a message. `readableBy` is the same rule in SQL. */
export function mayRead({ caller }: Pick<Call, "caller">, participants: string[] | null): boolean {
  return caller.role === "admin" || participants === null || participants.includes(nameOf(caller) ?? "");
}

type OnMessages = ExpressionBuilder<Tables, "messages">;

export function includes(row: OnMessages, name: string): ExpressionWrapper<Tables, "messages", SqlBool> {
  const delivery = row
    .selectFrom("deliveries")
    .select("deliveries.seq")
    .whereRef("deliveries.projectId", "=", "messages.projectId")
    .whereRef("deliveries.seq", "=", "messages.seq")
    .where("deliveries.recipient", "=", name);
  return row.or([row("messages.sender", "=", name), row.exists(delivery)]);
}

function isPublic(row: OnMessages): ExpressionWrapper<Tables, "messages", SqlBool> {
  return row.or([row("conversation", "like", "#%"), row("conversation", "=", broadcastConversation)]);
}

export function readableBy({
  caller,
}: Pick<Call, "caller">): (row: OnMessages) => ExpressionWrapper<Tables, "messages", SqlBool> {
  return (row) =>
    caller.role === "admin" ? row.and([]) : row.or([isPublic(row), includes(row, nameOf(caller) ?? "")]);
}

/** The thread that a message begins or is part of. Asked with `or`, SQLite would read back through the project's mail. */
export function inThreadOf({ projectId, thread, seq }: MessageRow): RawBuilder<SqlBool> {
  const root = thread ?? seq;
  return sql`"messages"."seq" in (
    select "seq" from "messages" where "projectId" = ${projectId} and "thread" = ${root} union all select ${root})`;
}

/** A message that the caller may not read is as good as missing. */
export async function getMessage(
  db: Database,
  call: Pick<Call, "caller" | "projectId">,
  id: string,
): Promise<MessageRow> {
  const [message] = await findMessages(db, call.projectId, [seqOf(id)]);
  if (message && mayRead(call, participantsOf(message.conversation))) return message;
  throw new MusterError("not_found", `There is no message ${id} that you can read.`);
}

const selectMessage = precompiled((db, { projectId, seq }: Pick<MessageRow, "projectId" | "seq">) =>
  db.selectFrom("messages").selectAll().where("projectId", "=", projectId).where("seq", "=", seq),
);

export async function findMessages(db: Database, projectId: string, seqs: number[]): Promise<MessageRow[]> {
  const [seq] = seqs;
  if (seq === undefined) return [];
  if (seqs.length === 1) return selectMessage(db, { projectId, seq });

  return db
    .selectFrom("messages")
    .selectAll()
    .where("projectId", "=", projectId)
    .where("seq", "in", seqs)
    .orderBy("seq")
    .execute();
}

/** The first messages that fit a budget, and always at least one. */
export function firstWithin<Message extends { body: string }>(messages: Message[], characters: number): Message[] {
  let used = 0;
  const over = messages.findIndex(({ body }, index) => {
    used += body.length;
    return index > 0 && used > characters;
  });
  return over === -1 ? messages : messages.slice(0, over);
}
