// starting → idle ⇄ busy → stopping → stopped

import type { Site, Step } from "../../protocol/commands.ts";
import { newId } from "../../protocol/ids.ts";
import { issueCommand, withdrawCommands } from "../runners/index.ts";
import type { Transaction } from "../store/store.ts";
import { type AgentRow, fromJson, toJson, type WorkspaceRow } from "../store/tables.ts";
import { freeName } from "./names.ts";
import { getSpawned, newAgentRow, type Spawned, setAgentState } from "./queries.ts";
import { lastTurn } from "./turns.ts";
import { workspaceAddress } from "./workspaces.ts";

interface Spawn {
  planId: string;
  taskId: string;
  provider: string;
  tags: string[];
  about: string;
  runnerId: string;
  site: Site;
  setup: Step | null;
  inheritFrom: string | null;
  from: string | undefined;
  /** The name to give it, if that is free. */
  name: string;
}

/** Records an agent and has its workspace made. `workspace.created` or `workspace.failed` follows. */
export async function spawnAgent(tx: Transaction, spawn: Spawn): Promise<AgentRow> {
  const { planId, taskId, provider, runnerId, site, setup, inheritFrom, from } = spawn;
  const agent = newAgentRow(tx, {
    id: newId("agent"),
    name: await freeName(tx.db, tx.projectId, spawn.name),
    kind: "spawned",
    state: "starting",
    provider,
    planId,
    taskId,
    tags: toJson(spawn.tags),
    team: planId,
    about: spawn.about,
  });
  const workspace: WorkspaceRow = {
    id: newId("workspace"),
    agentId: agent.id,
    runnerId,
    repositoryId: site.repositoryId,
    site: toJson(site),
    status: "active",
    branch: null,
    base: null,
    landed: null,
    savedRef: null,
    keptBecause: null,
  };

  await tx.db.insertInto("agents").values(agent).execute();
  await tx.db.insertInto("workspaces").values(workspace).execute();
  await issueCommand(
    tx,
    "workspace.create",
    { ...workspaceAddress({ agent, workspace }), ownerId: agent.id },
    { site, workspaceId: workspace.id, name: agent.name, setup, inheritFrom, from },
  );
  return agent;
}

/** Has an idle agent's workspace moved on to the target. It takes no turn until `workspace.recycled`. */
export async function recycleWorkspace(
  tx: Transaction,
  spawned: Spawned,
  site: Site,
  setup: Step | null,
): Promise<void> {
  const { agent, workspace } = spawned;
  await setAgentState(tx, agent.id, "starting");
  await issueCommand(
    tx,
    "workspace.recycle",
    { ...workspaceAddress(spawned), ownerId: agent.id },
    { site, workspaceId: workspace.id, landed: workspace.landed, setup },
  );
}

/** Ends whatever the agent is doing, and has its work saved and its workspace removed. */
export async function stopAgent(tx: Transaction, agentId: string): Promise<void> {
  const { agent, workspace } = await getSpawned(tx.db, agentId);
  if (agent.state === "stopping" || agent.state === "stopped") return;

  const turn = await lastTurn(tx.db, agentId);
  if (turn) await withdrawCommands(tx, turn.id, ["turn.run"]);
  await withdrawCommands(tx, agentId, ["workspace.create", "workspace.recycle"]);

  await setAgentState(tx, agentId, "stopping");
  await issueCommand(
    tx,
    "agent.stop",
    { ...workspaceAddress({ agent, workspace }), ownerId: agentId },
    { site: fromJson(workspace.site), workspaceId: workspace.id, landed: workspace.landed },
  );
}
