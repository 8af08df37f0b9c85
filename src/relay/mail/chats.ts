// Mail as a person reads it: by chat, with what is unread.

import { type SelectQueryBuilder, sql } from "kysely";
import { chatOf, isOpenChat, participantsOfChat, personName } from "../../protocol/mail-names.ts";
import type { ChatMessage, chatOperations } from "../../protocol/operations/chats.ts";
import { clip } from "../../protocol/text.ts";
import type { Call, Handlers } from "../call.ts";
import { inBatches } from "../store/store.ts";
import { type Database, type MessageRow, type Tables, toTimestamp } from "../store/tables.ts";
import { getChannel } from "./channels.ts";
import { listConversations } from "./conversations.ts";
import { acknowledge, inboxOf } from "./deliveries.ts";
import {
  conversationOf,
  getMessage,
  idOf,
  inThreadOf,
  mayRead,
  participantsOf,
  readableBy,
  seqOf,
  showMessage,
} from "./messages.ts";
import { nameOf, person } from "./participants.ts";

interface Place {
  chat: string;
  thread?: string | undefined;
}

const mostChats = 200;
const perSide = 50;
const bodyCharacters = 20_000;

/** The query is wrapped, because Kysely refuses to be awaited. */
async function messagesAt(
  db: Database,
  call: Call,
  { chat, thread }: Place,
): Promise<{ messages: SelectQueryBuilder<Tables, "messages", object> }> {
  const readable = db.selectFrom("messages").where("messages.projectId", "=", call.projectId).where(readableBy(call));
  if (thread !== undefined) return { messages: readable.where(inThreadOf(await getMessage(db, call, thread))) };

  const conversation = isOpenChat(chat) ? chat : conversationOf(participantsOfChat(chat));
  const messages = readable.where("conversation", "=", conversation);
  if (!chat.startsWith("#")) return { messages };

  await getChannel(db, call.projectId, chat.slice(1));
  // A reply whose thread's start has been forgotten could be reached in no other way.
  return {
    messages: messages.where((row) =>
      row.not(
        row.exists(
          row
            .selectFrom("messages as root")
            .select("root.seq")
            .whereRef("root.projectId", "=", "messages.projectId")
            .whereRef("root.seq", "=", "messages.thread")
            .whereRef("root.conversation", "=", "messages.conversation"),
        ),
      ),
    ),
  };
}

function unreadOf(
  db: Database,
  { projectId, caller }: Call,
): SelectQueryBuilder<Tables, "deliveries" | "messages", object> {
  return inboxOf(db, projectId, nameOf(caller) ?? "")
    .clearOrderBy()
    .where("state", "=", "queued")
    .innerJoin("messages", (join) =>
      join.onRef("messages.projectId", "=", "deliveries.projectId").onRef("messages.seq", "=", "deliveries.seq"),
    );
}

async function showInChat(db: Database, { projectId, caller }: Call, rows: MessageRow[]): Promise<ChatMessage[]> {
  if (rows.length === 0) return [];

  const seqs = rows.map(({ seq }) => seq);
  const total = sql<number>`count(*)`.as("total");
  const deliveries = db.selectFrom("deliveries").where("projectId", "=", projectId).where("seq", "in", seqs);
  const states = await deliveries.select(["seq", "state", total]).groupBy(["seq", "state"]).execute();
  const own = await deliveries
    .selectAll()
    .where("recipient", "=", nameOf(caller) ?? "")
    .execute();
  const threads = await db
    .selectFrom("messages")
    .select(["thread", total])
    .where("projectId", "=", projectId)
    .where("thread", "in", seqs)
    .where(readableBy({ caller }))
    .groupBy("thread")
    .execute();

  return rows.map((row) => {
    const counts: ChatMessage["deliveries"] = {};
    for (const { state, total } of states.filter(({ seq }) => seq === row.seq)) {
      const shown = state === "held" ? "queued" : state;
      counts[shown] = (counts[shown] ?? 0) + total;
    }

    const delivery = own.find(({ seq }) => seq === row.seq);
    return {
      ...showMessage(row),
      body: clip(row.body, bodyCharacters),
      isClipped: row.body.length > bodyCharacters,
      isUnread: delivery?.state === "queued",
      mentionsYou: row.conversation.startsWith("#") && delivery !== undefined && delivery.urgency !== "quiet",
      replies: threads.find(({ thread }) => thread === row.seq)?.total ?? 0,
      deliveries: counts,
    };
  });
}

export const chatHandlers: Handlers<keyof typeof chatOperations> = {
  "chats.list": (call) =>
    call.read(async (db) => {
      const messages = db.selectFrom("messages").where("projectId", "=", call.projectId);
      const all = await listConversations(db, call.projectId);

      // Busy agents must not push the person's own chats off the list.
      const own: number[] = [];
      const betweenAgents: number[] = [];
      for (const { conversation, lastSeq } of all) {
        const participants = participantsOf(conversation);
        if (mayRead(call, participants))
          (participants?.includes(personName) === false ? betweenAgents : own).push(lastSeq);
      }
      const seqs = [...own.slice(0, mostChats), ...betweenAgents.slice(0, mostChats)];
      if (seqs.length === 0) return { chats: [] };

      const latest = await messages
        .select(["conversation", "sender", "createdAt", sql<string>`substr("body", 1, 200)`.as("body")])
        .where("seq", "in", seqs)
        .orderBy("seq", "desc")
        .execute();
      const counts = await unreadOf(db, call)
        .select([
          "conversation",
          sql<number>`count(*)`.as("unread"),
          sql<number>`count(nullif("urgency", 'quiet'))`.as("mentions"),
        ])
        .groupBy("conversation")
        .execute();

      return {
        chats: latest.map(({ conversation, sender, body, createdAt }) => {
          const { unread = 0, mentions = 0 } = counts.find((each) => each.conversation === conversation) ?? {};
          const chat = isOpenChat(conversation) ? conversation : chatOf(conversation.split(","));
          return { chat, last: { from: sender, body, at: toTimestamp(createdAt) }, unread, mentions };
        }),
      };
    }),

  "chats.get": (call, { around, ...place }) =>
    call.read(async (db) => {
      const rows = (await messagesAt(db, call, place)).messages.selectAll().limit(perSide + 1);
      const middle = around === undefined ? Number.MAX_SAFE_INTEGER : seqOf(around);
      const earlier = await rows.where("seq", "<", middle).orderBy("seq", "desc").execute();
      const later = await rows.where("seq", ">=", middle).orderBy("seq").execute();

      const threads = unreadOf(db, call).select("thread").distinct().where("conversation", "=", place.chat);
      const unread = place.chat.startsWith("#")
        ? await threads.where("thread", "is not", null).orderBy("thread").limit(100).execute()
        : [];

      return {
        messages: await showInChat(db, call, [...earlier.slice(0, perSide).reverse(), ...later.slice(0, perSide)]),
        hasEarlier: earlier.length > perSide,
        hasLater: later.length > perSide,
        unreadThreads: unread.map(({ thread }) => idOf(thread ?? 0)),
      };
    }),

  "chats.markRead": (call, { through, ...place }) =>
    call.write(async (tx) => {
      const { messages } = await messagesAt(tx.db, call, place);
      const waiting = await messages
        .select("seq")
        .where("seq", "<=", seqOf(through))
        .where("seq", "in", inboxOf(tx.db, tx.projectId, personName).clearOrderBy().select("seq"))
        .execute();

      let acknowledged = 0;
      for (const batch of inBatches(waiting.map(({ seq }) => seq)))
        acknowledged += await acknowledge(tx, person, batch);
      return { acknowledged };
    }),
};
