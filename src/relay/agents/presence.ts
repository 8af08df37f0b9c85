// Attached agents: those that a person started. Muster cannot see their processes, so they send heartbeats.

import { connectorProvider } from "../../protocol/connectors.ts";
import { MusterError } from "../../protocol/errors.ts";
import { newId } from "../../protocol/ids.ts";
import { presenceMs } from "../../protocol/mail.ts";
import { remoteHostProvider } from "../../protocol/oauth.ts";
import type { ParsedInputOf } from "../../protocol/operations/index.ts";
import type { JobContext } from "../job.ts";
import { precompiled } from "../store/precompiled.ts";
import { inBatches, type Transaction } from "../store/store.ts";
import { type AgentRow, toJson } from "../store/tables.ts";
import { freeName, reservedNames } from "./names.ts";
import { findAgentByName, hasStopped, newAgentRow, updateAgent } from "./queries.ts";

type Profile = ParsedInputOf<"agents.create">;

export function isOnline(agent: AgentRow): boolean {
  return agent.kind === "attached" ? agent.seenAt !== null : !hasStopped(agent);
}

export function isConnector(agent: AgentRow): boolean {
  return agent.kind === "attached" && agent.provider === connectorProvider;
}

async function nameTaken(tx: Transaction, name: string): Promise<MusterError> {
  const hint = `"${await freeName(tx.db, tx.projectId, name)}" is free.`;
  const namesake = await findAgentByName(tx.db, tx.projectId, name);
  const why = namesake?.deletedAt
    ? "was that of a deleted agent, and its mail is still private"
    : "is taken in this project";
  return new MusterError("name_taken", `The name "${name}" ${why}.`, hint);
}

export async function registerAgent(
  tx: Transaction,
  { name, tags, team, about }: Profile,
  id = newId("agent"),
): Promise<AgentRow> {
  if (reservedNames.includes(name) || (await findAgentByName(tx.db, tx.projectId, name)))
    throw await nameTaken(tx, name);

  const profile = { name, tags: toJson(tags ?? []), team: team ?? null, about: about ?? null };
  const agent = newAgentRow(tx, { ...profile, id, kind: "attached", state: "idle", seenAt: tx.now });
  await tx.db.insertInto("agents").values(agent).execute();
  tx.emit("agent.registered", { agentId: agent.id }, { name });
  return agent;
}

function awaitsSuccessor(agent: AgentRow): boolean {
  const isKept = isConnector(agent) || agent.provider === remoteHostProvider;
  return agent.kind === "attached" && !isOnline(agent) && agent.deletedAt === null && !isKept;
}

/** Takes the first of `name`, `name-2`, … that is new, or that belongs to an attached agent which has gone. */
export async function attachAgent(tx: Transaction, input: ParsedInputOf<"agents.attach">): Promise<AgentRow> {
  const { exact, client = null, ...profile } = input;

  for (let suffix = 1; ; suffix += 1) {
    const name = suffix === 1 ? profile.name : `${profile.name.slice(0, 58)}-${suffix}`;
    const namesake = await findAgentByName(tx.db, tx.projectId, name);
    const isFree = namesake ? awaitsSuccessor(namesake) : !reservedNames.includes(name);
    if (!isFree && exact) throw await nameTaken(tx, name);
    if (!isFree) continue;

    const agent = namesake ?? (await registerAgent(tx, { ...profile, name }));
    const { tags, team = agent.team, about = agent.about } = profile;
    await updateAgent(tx, agent, { provider: client, tags: tags ? toJson(tags) : agent.tags, team, about });
    await recordHeartbeat(tx, agent, false);
    return agent;
  }
}

const saveHeartbeat = precompiled((db, { id, seenAt, doorbell }: AgentRow) =>
  db.updateTable("agents").set({ seenAt, doorbell }).where("id", "=", id),
);

export async function recordHeartbeat(tx: Transaction, agent: AgentRow, doorbell: boolean): Promise<void> {
  if (agent.kind !== "attached") throw new MusterError("wrong_state", "A spawned agent's runner speaks for it.");

  if (!isOnline(agent)) tx.emit("agent.online", { agentId: agent.id }, { name: agent.name });
  Object.assign(agent, { seenAt: tx.now, doorbell: doorbell ? 1 : 0 });
  await saveHeartbeat(tx.db, agent);
}

/** A heartbeat for each of those that are online, whose ids it returns. */
export async function renewPresence(tx: Transaction, agentIds: string[]): Promise<Set<string>> {
  const renewed = new Set<string>();
  for (const batch of inBatches(agentIds)) {
    const online = tx.db.updateTable("agents").where("id", "in", batch).where("seenAt", "is not", null);
    for (const { id } of await online.set({ seenAt: tx.now }).returning("id").execute()) renewed.add(id);
  }
  return renewed;
}

export async function markOffline(tx: Transaction, agent: AgentRow): Promise<void> {
  if (agent.seenAt === null) return;

  await updateAgent(tx, agent, { seenAt: null, doorbell: 0 });
  tx.emit("agent.offline", { agentId: agent.id }, { name: agent.name });
}

const selectSilent = precompiled((db, { before }: { before: number }) =>
  db
    .selectFrom("agents")
    .select(["projectId", "name", "seenAt"])
    .where("seenAt", "is not", null)
    .where("seenAt", "<=", before),
);

export async function markSilentAgents({ db, now, write, hasElapsed }: JobContext): Promise<void> {
  const present = await selectSilent(db, { before: now - presenceMs });

  const silent = present.filter((agent) => hasElapsed(agent.seenAt ?? 0, presenceMs));

  // Agents that lose their network go silent together, and a commit for each would hold up the other jobs.
  for (const projectId of new Set(silent.map((agent) => agent.projectId))) {
    for (const batch of inBatches(
      silent.filter((agent) => agent.projectId === projectId),
      100,
    )) {
      await write(projectId, async (tx) => {
        for (const { name, seenAt } of batch) {
          const agent = await findAgentByName(tx.db, projectId, name);
          if (agent?.seenAt === seenAt) await markOffline(tx, agent);
        }
      });
    }
  }
}
