// The last saved state of each workspace that is away from its home.

import { MusterError } from "../../protocol/errors.ts";
import { savedRefOf, savedRefsOf } from "../../protocol/saved-refs.ts";
import { getSpawned, type Spawned, updateWorkspace } from "../agents/index.ts";
import type { Handlers } from "../call.ts";
import { askRunner, getRunner } from "../runners/index.ts";
import type { Transaction } from "../store/store.ts";
import { type Database, fromJson, type WorkspaceRow } from "../store/tables.ts";
import { bundleHandlers } from "./bundles.ts";
import { homeRunnerOf, siteOfCommand } from "./errand.ts";
import { addRef, deliver } from "./sent-refs.ts";

type Named = Pick<WorkspaceRow, "id" | "repositoryId">;

function heldRefs(db: Database, workspace: Named) {
  return db
    .selectFrom("sentRefs")
    .where((row) => row.and({ repositoryId: workspace.repositoryId, state: "held" }))
    .where("name", "in", [savedRefOf(workspace.id, "checkpoint"), savedRefOf(workspace.id, "checkpoint-unfinished")]);
}

async function dropCheckpoint({ db }: Transaction, workspace: Named): Promise<void> {
  await db.deleteFrom("sentRefs").where("id", "in", heldRefs(db, workspace).select("id")).execute();
}

/** Has the checkpoint written at the home, unless it holds nothing new. Returns the refs that it will have there. */
export async function deliverCheckpoint(tx: Transaction, workspace: WorkspaceRow): Promise<string[]> {
  const { checkpoint, base, landed } = workspace;
  const held = await heldRefs(tx.db, workspace).selectAll().execute();
  const unfinished = held.find(({ name }) => name === savedRefOf(workspace.id, "checkpoint-unfinished"));
  if (unfinished) await deliver(tx, unfinished);

  const isNew = checkpoint !== null && checkpoint !== base && checkpoint !== landed;
  if (isNew) {
    // One that is not held was handed in, and has a bundle under that name.
    const bundleId = held.find(({ commit }) => commit === checkpoint)?.bundleId ?? null;
    const ref = { name: savedRefOf(workspace.id, "checkpoint"), commit: checkpoint, bundleId };
    await addRef(tx, fromJson(workspace.site), { ...ref, state: "due" });
  }

  await dropCheckpoint(tx, workspace);
  return [...(isNew ? [savedRefOf(workspace.id, "checkpoint")] : []), ...(unfinished ? [unfinished.name] : [])];
}

/** For a workspace that has stopped. Its checkpoint stands in for work that its runner could not send. */
export async function settleCheckpoint(
  tx: Transaction,
  workspace: WorkspaceRow,
  savedRef: string | null,
  keptBecause: string | null,
): Promise<string | null> {
  if (workspace.checkpoint === null) return savedRef;

  const isHeld = (await heldRefs(tx.db, workspace).select("id").executeTakeFirst()) !== undefined;
  if (isHeld && keptBecause !== null && savedRef === null) return (await deliverCheckpoint(tx, workspace))[0] ?? null;
  if (isHeld) await dropCheckpoint(tx, workspace);
  return savedRef;
}

async function getWorkspace(db: Database, projectId: string, workspaceId: string): Promise<Spawned> {
  const row = await db.selectFrom("workspaces").select("agentId").where("id", "=", workspaceId).executeTakeFirst();
  const spawned = row && (await getSpawned(db, row.agentId));
  if (spawned?.agent.projectId === projectId) return spawned;
  throw new MusterError("not_found", `There is no workspace "${workspaceId}".`, "See `muster workspaces`.");
}

async function isSaved(db: Database, projectId: string, workspaceId: string): Promise<boolean> {
  const { agent, workspace } = await getWorkspace(db, projectId, workspaceId);
  if (agent.state === "stopping") return false;

  const due = await db
    .selectFrom("sentRefs")
    .select(["name", "problem"])
    .where((row) => row.and({ repositoryId: workspace.repositoryId, state: "due" }))
    .where("name", "like", `${savedRefsOf(workspaceId)}/%`)
    .execute();
  const failed = due.find(({ problem }) => problem !== null);
  if (failed) throw new MusterError("wrong_state", `The earlier attempt's work has not arrived. ${failed.problem}`);
  return due.length === 0;
}

export const checkpointHandlers: Handlers<"checkpoints.save" | "workspaces.saved" | "workspaces.fetch"> = {
  async "checkpoints.save"(call, { commandId, workspaceId, bundleId, commit, unfinished }) {
    const site = await siteOfCommand(call.db, call, commandId);
    if (bundleId !== null) await bundleHandlers["bundles.get"](call, { commandId, bundleId });

    return call.write(async (tx) => {
      const { agent, workspace } = await getWorkspace(tx.db, tx.projectId, workspaceId);
      if (workspace.runnerId !== call.caller.id || agent.state === "stopped") {
        throw new MusterError("lease_lost", "The workspace is no longer this runner's.");
      }

      await dropCheckpoint(tx, workspace);
      await addRef(tx, site, { name: savedRefOf(workspace.id, "checkpoint"), commit, bundleId, state: "held" });
      if (unfinished) {
        await addRef(tx, site, {
          name: savedRefOf(workspace.id, "checkpoint-unfinished"),
          commit: unfinished,
          bundleId,
          state: "held",
        });
      }
      await updateWorkspace(tx, agent.id, { checkpoint: commit });
      return {};
    });
  },

  async "workspaces.saved"(call, { commandId, workspaceId, waitMs }) {
    await siteOfCommand(call.db, call, commandId);
    const look = (): Promise<boolean> => isSaved(call.db, call.projectId, workspaceId);
    return { saved: await call.until({ waitMs }, look, Boolean) };
  },

  async "workspaces.fetch"(call, { workspaceId }) {
    const { db, projectId } = call;
    const { agent, workspace } = await getWorkspace(db, projectId, workspaceId);
    const home = await homeRunnerOf(db, projectId, workspace.repositoryId);
    if (workspace.runnerId === home.id || agent.state === "stopped") return { commit: null, isLive: false };

    const site = { ...fromJson(workspace.site), environmentId: null };
    const isLive = (await getRunner(db, workspace.runnerId)).online === 1;
    if (isLive) await askRunner(call, workspace.runnerId, "workspace.checkpoint", { site, workspaceId });

    const { checkpoint: commit } = (await getSpawned(db, agent.id)).workspace;
    if (commit) await askRunner(call, home.id, "commit.receive", { site, commit });
    return { commit, isLive };
  },
};
