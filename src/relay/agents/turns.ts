import type { CommandInput } from "../../protocol/commands.ts";
import { MusterError } from "../../protocol/errors.ts";
import { newId } from "../../protocol/ids.ts";
import { formatDuration } from "../../protocol/text.ts";
import { addUsage, noUsage, type Usage } from "../../protocol/usage.ts";
import type { Call } from "../call.ts";
import type { JobContext } from "../job.ts";
import { issueCommand, withdrawCommands } from "../runners/index.ts";
import type { Transaction } from "../store/store.ts";
import type { Database, TurnRow } from "../store/tables.ts";
import { type Spawned, setAgentState, subjectOf } from "./queries.ts";

type NewTurn = Omit<CommandInput<"turn.run">, "turnId" | "workspaceId"> & { timeoutMs: number };

/** Gives an idle agent a turn. `turn.ended` follows. */
export async function startTurn(tx: Transaction, { agent, workspace }: Spawned, turn: NewTurn): Promise<void> {
  const { timeoutMs, ...input } = turn;
  const turnId = newId("turn");
  const subject = subjectOf(agent);

  await tx.db
    .insertInto("turns")
    .values({
      id: turnId,
      projectId: tx.projectId,
      ...subject,
      ...noUsage,
      timeoutMs,
      clockFrom: tx.now,
      startedAt: tx.now,
    })
    .execute();
  await setAgentState(tx, agent.id, "busy");
  await issueCommand(
    tx,
    "turn.run",
    { ...subject, runnerId: workspace.runnerId, ownerId: turnId },
    { ...input, turnId, workspaceId: workspace.id },
  );
  tx.emit("turn.started", subject, { turnId });
}

export function lastTurn(db: Database, agentId: string): Promise<TurnRow | undefined> {
  return db
    .selectFrom("turns")
    .selectAll()
    .where("agentId", "=", agentId)
    .orderBy("seq", "desc")
    .limit(1)
    .executeTakeFirst();
}

/** Whether a turn of the plan is running, and not waiting for a person. */
export async function hasWorkingAgent(db: Database, planId: string): Promise<boolean> {
  const working = db
    .selectFrom("turns")
    .select("id")
    .where("planId", "=", planId)
    .where("endedAt", "is", null)
    .where("pausedAt", "is", null);
  return (await working.limit(1).executeTakeFirst()) !== undefined;
}

/** A turn that the calling runner was told to run. */
export async function getOwnTurn(db: Database, call: Call, turnId: string): Promise<TurnRow> {
  const turn = await db
    .selectFrom("turns")
    .innerJoin("workspaces", "workspaces.agentId", "turns.agentId")
    .selectAll("turns")
    .where("turns.id", "=", turnId)
    .where("turns.projectId", "=", call.projectId)
    .where("workspaces.runnerId", "=", call.caller.id)
    .executeTakeFirst();
  if (!turn) throw new MusterError("not_found", `This runner has no turn "${turnId}".`);
  return turn;
}

/** Replaces the timeout of the agent's running turn with one that starts now. */
export async function limitRunningTurn(tx: Transaction, agentId: string, timeoutMs: number): Promise<void> {
  await tx.db
    .updateTable("turns")
    .set({ timeoutMs, clockFrom: tx.now, pausedAt: null })
    .where("agentId", "=", agentId)
    .where("endedAt", "is", null)
    .execute();
}

/** Time spent waiting for a person does not count against a turn. */
export async function pauseTurn(tx: Transaction, turnId: string): Promise<void> {
  await tx.db
    .updateTable("turns")
    .set({ pausedAt: tx.now })
    .where("id", "=", turnId)
    .where("pausedAt", "is", null)
    .execute();
}

export async function resumeTurn(tx: Transaction, turnId: string): Promise<void> {
  const turn = await tx.db.selectFrom("turns").selectAll().where("id", "=", turnId).executeTakeFirstOrThrow();
  if (turn.pausedAt === null) return;

  const usedMs = Math.max(0, turn.pausedAt - Math.max(turn.clockFrom, tx.awakeSince));
  const clockFrom = tx.now - usedMs;
  await tx.db.updateTable("turns").set({ clockFrom, pausedAt: null }).where("id", "=", turnId).execute();
}

export async function stopOverdueTurns({ db, write, hasElapsed }: JobContext): Promise<void> {
  const running = await db
    .selectFrom("turns")
    .select(["id", "projectId", "clockFrom", "timeoutMs"])
    .where("endedAt", "is", null)
    .where("begunBy", "is not", null)
    .where("pausedAt", "is", null)
    .where("stopReason", "is", null)
    .execute();

  for (const turn of running.filter(({ clockFrom, timeoutMs }) => hasElapsed(clockFrom, timeoutMs))) {
    await write(turn.projectId, async (tx) => {
      const overdue = await tx.db
        .updateTable("turns")
        .set({ stopReason: `It timed out after ${formatDuration(turn.timeoutMs)}.` })
        .where("id", "=", turn.id)
        .where("clockFrom", "=", turn.clockFrom)
        .where("pausedAt", "is", null)
        .returning("id")
        .executeTakeFirst();
      if (overdue) await withdrawCommands(tx, turn.id, ["turn.run"]);
    });
  }
}

export async function usageByTask(db: Database, planId: string): Promise<Map<string | null, Usage>> {
  const turns = await db
    .selectFrom("turns")
    .select(["taskId", "inputTokens", "cachedTokens", "outputTokens", "costUsd", "unpricedTokens"])
    .where("planId", "=", planId)
    .execute();

  const totals = new Map<string | null, Usage>();
  for (const turn of turns) totals.set(turn.taskId, addUsage(totals.get(turn.taskId) ?? noUsage, turn));
  return totals;
}
