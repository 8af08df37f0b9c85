// From what a sender typed to who gets the message, and who is woken by it.

import { sql } from "kysely";
import { MusterError } from "../../protocol/errors.ts";
import { relayName } from "../../protocol/mail.ts";
import { suggest } from "../../protocol/suggest.ts";
import { isOnline } from "../agents/index.ts";
import type { Transaction } from "../store/store.ts";
import { type AgentRow, fromJson, type MessageRow } from "../store/tables.ts";
import { addMember, getOpenChannel, listMembers } from "./channels.ts";
import { broadcastConversation, conversationOf, participantsOf } from "./messages.ts";
import { findRecipient, listReaders, type Participant, participantNamed, person } from "./participants.ts";

export interface Recipient extends Participant {
  wakes: boolean;
}

export interface Address {
  conversation: string;
  /** As readers are shown it. */
  addressee: string;
  recipients: Recipient[];
}

const mostMentions = 100;

/** An address such as a@b.c, or a package such as @types/node, mentions nobody. */
function mentionsIn(body: string): string[] {
  const found = body.matchAll(/(?<![\w@./-])@([a-z0-9](?:[\w.-]{0,62}[a-z0-9])?)(?![\w/])/gi);
  return [...new Set(Array.from(found, ([, name = ""]) => name.toLowerCase()))].slice(0, mostMentions);
}

/** An @word that is nobody's name is only text. One that is an exited agent's gets a dead delivery. */
async function findMentioned(tx: Transaction, from: Participant, name: string): Promise<Participant[]> {
  try {
    return [await findRecipient(tx.db, tx.projectId, name, from)];
  } catch (error) {
    if (!(error instanceof MusterError)) throw error;
    const named = await participantNamed(tx.db, tx.projectId, name);
    return named.agent ? [named] : [];
  }
}

/** Whoever has asked the sender something is woken by its answer, even in a channel. */
function isWaitingFor({ agent }: Participant, sender: Participant): boolean {
  return agent !== undefined && fromJson(agent.awaiting).includes(sender.name);
}

/** `alsoTo` is the author of the message that is being answered. */
async function toChannel(
  tx: Transaction,
  from: Participant,
  name: string,
  body: string,
  alsoTo: string | null = null,
): Promise<Address> {
  await getOpenChannel(tx.db, tx.projectId, name);
  const members = await listMembers(tx.db, tx.projectId, name);
  if (from.agent && !members.includes(from.name)) await addMember(tx, name, from.name);

  const names = sql<string>`(
    select "name" from "members" where "projectId" = ${tx.projectId} and "channel" = ${name} union all select ${alsoTo})`;
  const readers = [
    ...([...members, alsoTo].includes(person.name) ? [person] : []),
    ...(await listReaders(tx.db, tx.projectId, names)).map((agent) => ({ name: agent.name, agent })),
  ];
  const recipients = new Map<string, Recipient>(
    readers.map((reader) => [reader.name, { ...reader, wakes: isWaitingFor(reader, from) }]),
  );
  for (const mention of mentionsIn(body)) {
    for (const mentioned of await findMentioned(tx, from, mention))
      recipients.set(mentioned.name, { ...mentioned, wakes: true });
  }

  recipients.delete(from.name);
  return { conversation: `#${name}`, addressee: `#${name}`, recipients: [...recipients.values()] };
}

async function expandTarget(tx: Transaction, from: Participant, target: string): Promise<Participant[]> {
  const [, kind, label] = /^(tag|team):(.*)$/.exec(target.toLowerCase()) ?? [];
  if (label === undefined) return [await findRecipient(tx.db, tx.projectId, target, from)];

  const labelsOf = (agent: AgentRow): string[] =>
    kind === "tag" ? fromJson(agent.tags) : [agent.team, agent.planId].flatMap((each) => each ?? []);
  const others = (await listReaders(tx.db, tx.projectId)).filter(({ name }) => name !== from.name);
  const matching = others.filter((agent) => labelsOf(agent).includes(label));
  if (matching.length > 0) return matching.map((agent) => ({ name: agent.name, agent }));

  const hint = suggest(label, [...new Set(others.flatMap(labelsOf))]);
  throw new MusterError("not_found", `No other agent has the ${kind} "${label}", so the mail was not sent.`, hint);
}

export function directAddress(from: Participant, to: Participant[]): Address {
  const recipients = [...new Map(to.map((reader) => [reader.name, { ...reader, wakes: true }])).values()];
  const names = recipients.map(({ name }) => name);
  return { conversation: conversationOf([from.name, ...names]), addressee: names.join(","), recipients };
}

/** If one name is wrong, nobody gets the message, so that sending it again makes no duplicates. */
export async function resolveAddress(
  tx: Transaction,
  from: Participant,
  typed: string[],
  body: string,
): Promise<Address> {
  const targets = [
    ...new Set(
      typed
        .join(",")
        .split(",")
        .map((target) => target.trim()),
    ),
  ].filter(Boolean);
  const channel = targets.find((target) => target.startsWith("#"));
  if (channel !== undefined && targets.length === 1) return toChannel(tx, from, channel.slice(1).toLowerCase(), body);
  if (channel !== undefined) {
    throw new MusterError(
      "invalid_input",
      "A channel cannot be one of a group.",
      "Post to it, and @mention the others.",
    );
  }

  const recipients: Participant[] = [];
  for (const target of targets) recipients.push(...(await expandTarget(tx, from, target)));
  const others = recipients.filter(({ name }) => name !== from.name);
  if (others.length > 0) return directAddress(from, others);
  // A program may leave itself a note. A spawned agent would wake itself, and pay for it.
  if (recipients.length > 0 && from.agent?.kind !== "spawned") return directAddress(from, recipients);
  throw new MusterError("invalid_input", "The mail names nobody else.", 'Give "to" or "replyTo".');
}

/** A reply goes where its message went. That of a broadcast goes only to its sender. */
export async function replyAddress(
  tx: Transaction,
  from: Participant,
  parent: MessageRow,
  body: string,
): Promise<Address> {
  const { conversation, sender } = parent;
  if (conversation.startsWith("#")) return toChannel(tx, from, conversation.slice(1), body, sender);

  const others = (participantsOf(conversation) ?? [sender]).filter((name) => name !== from.name && name !== relayName);
  const [only] = others;
  if (only === undefined) return resolveAddress(tx, from, [], body);
  // The name is the agent's own, and must not be read as a task of the sender's plan.
  if (others.length === 1) return directAddress(from, [await findRecipient(tx.db, tx.projectId, only, person)]);

  // A group goes on without those who have exited. Their deliveries are dead, and the receipt says so.
  const recipients: Participant[] = [];
  for (const name of others) recipients.push(await participantNamed(tx.db, tx.projectId, name));
  return directAddress(from, recipients);
}

export async function broadcastAddress(tx: Transaction, from: Participant): Promise<Address> {
  const agents = (await listReaders(tx.db, tx.projectId)).filter(({ name }) => name !== from.name);
  const recipients = agents.map((agent) => ({ name: agent.name, agent, wakes: isOnline(agent) }));
  return { conversation: broadcastConversation, addressee: broadcastConversation, recipients };
}
