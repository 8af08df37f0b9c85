// Who can send and receive mail: agents, and the person. Mail knows them by name.

import type { Expression } from "kysely";
import { isAgent } from "../../protocol/access.ts";
import { MusterError } from "../../protocol/errors.ts";
import { personName } from "../../protocol/mail.ts";
import { suggest } from "../../protocol/suggest.ts";
import { findAgentByName, getAgent, isOnline, listLiveAgents } from "../agents/index.ts";
import type { Caller } from "../call.ts";
import type { AgentRow, Database } from "../store/tables.ts";

export interface Participant {
  name: string;
  /** The person has none. */
  agent?: AgentRow | undefined;
}

export const person: Participant = { name: personName };

/** Every token that may write and is not an agent's speaks for the person. */
export function nameOf({ role, name }: Caller): string | undefined {
  if (isAgent(role)) return name;
  return role === "admin" || role === "member" ? personName : undefined;
}

export async function participantNamed(db: Database, projectId: string, name: string): Promise<Participant> {
  return name === personName ? person : { name, agent: await findAgentByName(db, projectId, name) };
}

export async function participantOf(db: Database, projectId: string, caller: Caller): Promise<Participant> {
  if (!isAgent(caller.role)) return person;
  return { name: caller.name, agent: await findAgentByName(db, projectId, caller.name) };
}

/** An attached agent that is offline still does: its inbox waits for it, or for its successor. */
export function readsMail(agent: AgentRow): boolean {
  if (agent.holderId !== null) return false;
  return agent.kind === "attached" ? agent.deletedAt === null : isOnline(agent) && agent.provider !== "command";
}

/** Mail for the stand-in on a claimed task is for its holder. */
export async function readerFor(db: Database, agent: AgentRow): Promise<AgentRow> {
  return agent.holderId !== null && isOnline(agent) ? getAgent(db, agent.holderId) : agent;
}

export async function listReaders(db: Database, projectId: string, names?: Expression<string>): Promise<AgentRow[]> {
  return (await listLiveAgents(db, projectId, names)).filter(readsMail);
}

/** Names are never reused, so the agent on the task `docs` may be `docs-7`. Within a plan, the task's id will do. */
async function findByTask(db: Database, planId: string, taskId: string): Promise<AgentRow | undefined> {
  const task = await db
    .selectFrom("tasks")
    .select("agentId")
    .where("planId", "=", planId)
    .where((row) => row(row.fn("lower", ["taskId"]), "=", taskId))
    .executeTakeFirst();
  if (!task) return undefined;
  if (task.agentId) return db.selectFrom("agents").selectAll().where("id", "=", task.agentId).executeTakeFirst();

  throw new MusterError("not_found", `The task "${taskId}" has no agent yet, so the mail was not sent.`);
}

async function hasWrittenTo(db: Database, { projectId, name }: AgentRow, reader: Participant): Promise<boolean> {
  const mail = db
    .selectFrom("deliveries")
    .select("seq")
    .where((row) => row.and({ projectId, recipient: reader.name, sender: name }));
  return (await mail.where("urgency", "!=", "quiet").limit(1).executeTakeFirst()) !== undefined;
}

/** Finds who a name means, or says why nobody can be reached by it. */
export async function findRecipient(
  db: Database,
  projectId: string,
  typed: string,
  from: Participant,
): Promise<Participant> {
  const name = typed.replace(/^@/, "").toLowerCase();
  if (name === personName) return person;

  const planId = from.agent?.planId;
  const namesake = await findAgentByName(db, projectId, name);
  const isAnswer = planId && namesake && readsMail(namesake) && (await hasWrittenTo(db, namesake, from));
  const named = (planId && !isAnswer && (await findByTask(db, planId, name))) || namesake;
  const agent = named && (await readerFor(db, named));
  if (agent && readsMail(agent)) return { name: agent.name, agent };

  const readers = await listReaders(db, projectId);
  const successors = readers.filter(({ taskId }) => taskId?.toLowerCase() === name).map((reader) => reader.name);
  if (!agent) {
    const hint = suggest(name, [...readers.map((reader) => reader.name), personName]);
    throw new MusterError("not_found", `Nobody is named "${name}", so the mail was not sent.`, hint);
  }

  const what = agent.provider === "command" ? "is a command and reads no mail" : "has exited";
  const hint = successors.length > 0 ? `The task "${name}" is now with ${successors.join(", ")}.` : undefined;
  throw new MusterError("agent_exited", `"${agent.name}" ${what}, so the mail was not sent.`, hint);
}
