import type { Expression } from "kysely";
import { MusterError } from "../../protocol/errors.ts";
import type { AgentState } from "../../protocol/statuses.ts";
import { suggest } from "../../protocol/suggest.ts";
import { precompiled } from "../store/precompiled.ts";
import type { Transaction } from "../store/store.ts";
import { type AgentRow, type Database, type Subject, toJson, type WorkspaceRow } from "../store/tables.ts";
import { hasNotStopped } from "./live.ts";

/** A spawned agent, which always has a workspace. */
export interface Spawned {
  agent: AgentRow;
  workspace: WorkspaceRow;
}

export function subjectOf({ id, planId, taskId }: AgentRow): Subject & { agentId: string } {
  return { agentId: id, planId, taskId };
}

export function newAgentRow(
  tx: Transaction,
  given: Pick<AgentRow, "id" | "name" | "kind" | "state"> & Partial<AgentRow>,
): AgentRow {
  return {
    projectId: tx.projectId,
    provider: null,
    planId: null,
    taskId: null,
    sessionId: null,
    account: null,
    control: null,
    parking: null,
    deletedAt: null,
    tags: toJson([]),
    team: null,
    about: null,
    seenAt: null,
    doorbell: 0,
    chainDepth: 0,
    chainAt: 0,
    awaiting: toJson([]),
    waitingSince: null,
    parentId: null,
    holderId: null,
    lead: 0,
    createdAt: tx.now,
    ...given,
  };
}

/** Those that have not stopped, by name. `names` is a subquery that narrows them. */
export function listLiveAgents(db: Database, projectId: string, names?: Expression<string>): Promise<AgentRow[]> {
  const live = db
    .selectFrom("agents")
    .selectAll()
    .where("projectId", "=", projectId)
    .where("holderId", "is", null)
    .where(hasNotStopped)
    .orderBy("name");
  return (names ? live.where("name", "in", names) : live).execute();
}

/** Changes the stored agent, and the copy in hand with it. */
export async function updateAgent(tx: Transaction, agent: AgentRow, change: Partial<AgentRow>): Promise<void> {
  await tx.db.updateTable("agents").set(change).where("id", "=", agent.id).execute();
  Object.assign(agent, change);
}

const selectById = precompiled((db, { id }: Pick<AgentRow, "id">) =>
  db.selectFrom("agents").selectAll().where("id", "=", id),
);

export async function getAgent(db: Database, agentId: string): Promise<AgentRow> {
  const [agent] = await selectById(db, { id: agentId });
  if (!agent) throw new Error(`There is no agent ${agentId}.`);
  return agent;
}

const selectByName = precompiled(
  (db, { projectId, name }: Pick<AgentRow, "projectId" | "name">) =>
    db.selectFrom("agents").selectAll().where("projectId", "=", projectId).where("name", "=", name),
  { remembered: "agents" },
);

export async function findAgentByName(db: Database, projectId: string, name: string): Promise<AgentRow | undefined> {
  const [agent] = await selectByName(db, { projectId, name: name.toLowerCase() });
  return agent;
}

export async function getAgentByName(db: Database, projectId: string, name: string): Promise<AgentRow> {
  const agent = await findAgentByName(db, projectId, name);
  if (!agent) throw new MusterError("not_found", `This project has no agent "${name}".`);
  return agent;
}

export async function getAgentByIdOrName(db: Database, projectId: string, typed: string): Promise<AgentRow> {
  const byId = db
    .selectFrom("agents")
    .selectAll()
    .where((row) => row.and({ projectId, id: typed }));
  const agent = (await byId.executeTakeFirst()) ?? (await findAgentByName(db, projectId, typed));
  if (agent?.deletedAt === null) return agent;
  if (agent) throw new MusterError("not_found", `The agent "${agent.name}" was deleted.`);

  const names = (await listLiveAgents(db, projectId)).map(({ name }) => name);
  throw new MusterError("not_found", `This project has no agent "${typed}".`, suggest(typed, names));
}

export function hasStopped({ state }: Pick<AgentRow, "state">): boolean {
  return state === "stopping" || state === "stopped";
}

export async function getSpawned(db: Database, agentId: string): Promise<Spawned> {
  const agent = await getAgent(db, agentId);
  const workspace = await db.selectFrom("workspaces").selectAll().where("agentId", "=", agentId).executeTakeFirst();
  if (workspace) return { agent, workspace };

  const hint = "Only an agent that Muster started has one.";
  throw new MusterError("wrong_state", `The agent "${agent.name}" has no workspace.`, hint);
}

export type AgentOfPlan = AgentRow & Pick<WorkspaceRow, "savedRef" | "keptBecause">;

export function listAgentsOfPlan(db: Database, planId: string): Promise<AgentOfPlan[]> {
  return db
    .selectFrom("agents")
    .innerJoin("workspaces", "workspaces.agentId", "agents.id")
    .selectAll("agents")
    .select(["workspaces.savedRef", "workspaces.keptBecause"])
    .where("agents.planId", "=", planId)
    .execute();
}

/** Those that have not stopped. */
export function listLiveAgentsOfPlan(db: Database, planId: string): Promise<AgentRow[]> {
  return db.selectFrom("agents").selectAll().where("planId", "=", planId).where(hasNotStopped).execute();
}

/** Any change of state ends a wait for a reply. */
export async function setAgentState(tx: Transaction, agentId: string, state: AgentState): Promise<void> {
  await tx.db.updateTable("agents").set({ state, waitingSince: null }).where("id", "=", agentId).execute();
}
