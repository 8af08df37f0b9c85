import type { SelectQueryBuilder } from "kysely";
import { MusterError } from "../../protocol/errors.ts";
import { checkAttachments } from "../artifacts/index.ts";
import type { Call, Handlers } from "../call.ts";
import { type Database, fromJson, type MessageRow, type Tables, toJson, toTimestamp } from "../store/tables.ts";
import { broadcastAddress, replyAddress, resolveAddress } from "./address.ts";
import { answerInChain } from "./chains.ts";
import { getChannel } from "./channels.ts";
import { listConversations } from "./conversations.ts";
import { showDelivery } from "./deliveries.ts";
import {
  broadcastConversation,
  conversationOf,
  getMessage,
  inThreadOf,
  participantsOf,
  readableBy,
  seqOf,
  showMessage,
} from "./messages.ts";
import { nameOf, participantOf } from "./participants.ts";
import { searchAmong } from "./search.ts";
import { checkSize, sendMessage } from "./send.ts";

type Names = `messages.${"send" | "broadcast" | "list" | "search" | "get" | "react"}` | "conversations.list";

const mostReactions = 50;
const mostConversations = 200;

/** `with` names the other participants. An admin may name a conversation that the person is no part of. */
async function conversationsMeant(call: Call, typed: string): Promise<string[]> {
  const target = typed.toLowerCase();
  if (target === broadcastConversation) return [target];
  if (target.startsWith("#")) return [`#${(await getChannel(call.db, call.projectId, target.slice(1))).name}`];

  const names = target.split(",").map((name) => name.trim().replace(/^@/, ""));
  return [conversationOf([...names, nameOf(call.caller) ?? ""]), ...(names.length > 1 ? [conversationOf(names)] : [])];
}

/** The query is wrapped, because Kysely refuses to be awaited. */
async function readable(
  call: Call,
  within: string | undefined,
): Promise<{ messages: SelectQueryBuilder<Tables, "messages", MessageRow> }> {
  const messages = call.db
    .selectFrom("messages")
    .selectAll("messages")
    .where("projectId", "=", call.projectId)
    .where(readableBy(call));
  return {
    messages:
      within === undefined ? messages : messages.where("conversation", "in", await conversationsMeant(call, within)),
  };
}

async function deliveriesOf(db: Database, { projectId, seq }: MessageRow): Promise<ReturnType<typeof showDelivery>[]> {
  const rows = await db
    .selectFrom("deliveries")
    .selectAll()
    .where((row) => row.and({ projectId, seq }))
    .orderBy("recipient")
    .execute();
  if (rows.length === 0) return [];

  const waiting = db
    .selectFrom("deliveries")
    .select("recipient")
    .where((row) => row.and({ projectId, seq }));
  const agents = await db
    .selectFrom("agents")
    .selectAll()
    .where("projectId", "=", projectId)
    .where("name", "in", waiting)
    .execute();
  return rows.map((row) =>
    showDelivery(
      row,
      agents.find(({ name }) => name === row.recipient),
    ),
  );
}

export const messageHandlers: Handlers<Names> = {
  "messages.send"(call, { to, body, mode, replyTo, attachments: ids }) {
    checkSize(call, body);

    return call.write(async (tx) => {
      const from = await participantOf(tx.db, tx.projectId, call.caller);
      const parent = replyTo === undefined ? undefined : await getMessage(tx.db, call, replyTo);
      if (parent) await answerInChain(tx, from, parent.seq);
      const address =
        parent && !to?.length
          ? await replyAddress(tx, from, parent, body)
          : await resolveAddress(tx, from, to ?? [], body);
      const attachments = ids?.length ? await checkAttachments(tx, call, ids, address.conversation) : undefined;
      return sendMessage(tx, from, address, {
        body,
        mode,
        attachments,
        thread: parent && (parent.thread ?? parent.seq),
      });
    });
  },

  "messages.broadcast"(call, letter) {
    checkSize(call, letter.body);

    return call.write(async (tx) => {
      const from = await participantOf(tx.db, tx.projectId, call.caller);
      return sendMessage(tx, from, await broadcastAddress(tx, from), letter);
    });
  },

  async "messages.list"(call, { thread, before, after, limit, ...filter }) {
    let { messages } = await readable(call, filter.with);
    if (before !== undefined) messages = messages.where("seq", "<", seqOf(before));
    if (after !== undefined) messages = messages.where("seq", ">", seqOf(after));
    if (thread !== undefined) messages = messages.where(inThreadOf(await getMessage(call.db, call, thread)));

    const rows = await messages
      .orderBy("seq", after === undefined ? "desc" : "asc")
      .limit(limit)
      .execute();
    return { messages: rows.sort((one, other) => one.seq - other.seq).map(showMessage) };
  },

  async "messages.search"(call, { query, from, limit, ...filter }) {
    const { messages } = await readable(call, filter.with);
    const narrowed = from === undefined ? messages : messages.where("sender", "=", from);
    return { messages: (await searchAmong(call, narrowed.limit(limit), query)).map(showMessage) };
  },

  "messages.get": (call, { id }) =>
    call.read(async (db) => {
      const message = await getMessage(db, call, id);
      return { ...showMessage(message), deliveries: await deliveriesOf(db, message) };
    }),

  "messages.react": (call, { id, emoji, remove = false }) =>
    call.write(async (tx) => {
      const { name, agent } = await participantOf(tx.db, tx.projectId, call.caller);
      const { projectId, seq, conversation, reactions: stored } = await getMessage(tx.db, call, id);

      const byEmoji = new Map(Object.entries(stored ? fromJson(stored) : {}));
      const others = (byEmoji.get(emoji) ?? []).filter((giver) => giver !== name);
      byEmoji.set(emoji, remove ? others : [...others, name]);
      const given = [...byEmoji].filter(([, givers]) => givers.length > 0);
      if (given.length > mostReactions)
        throw new MusterError("too_large", `A message can have ${mostReactions} kinds of reaction.`);

      const reactions = Object.fromEntries(given);
      await tx.db
        .updateTable("messages")
        .set({ reactions: given.length > 0 ? toJson(reactions) : null })
        .where((row) => row.and({ projectId, seq }))
        .execute();
      tx.emit(
        "message.reacted",
        { agentId: agent?.id },
        { id, by: name, emoji, removed: remove, participants: participantsOf(conversation) },
      );
      return { id, reactions };
    }),

  async "conversations.list"({ db, projectId, caller }) {
    const name = nameOf(caller) ?? "";
    const seqs = (await listConversations(db, projectId))
      .filter(({ conversation }) => participantsOf(conversation)?.includes(name))
      .slice(0, mostConversations)
      .map(({ lastSeq }) => lastSeq);
    if (seqs.length === 0) return { conversations: [] };

    const rows = await db
      .selectFrom("messages")
      .select(["conversation", "createdAt as lastAt"])
      .where("projectId", "=", projectId)
      .where("seq", "in", seqs)
      .orderBy("seq", "desc")
      .execute();

    const others = (conversation: string): string =>
      conversation
        .split(",")
        .filter((other) => other !== name)
        .join(",") || name;
    return {
      conversations: rows.map(({ conversation, lastAt }) => ({
        with: others(conversation),
        lastAt: toTimestamp(lastAt),
      })),
    };
  },
};
