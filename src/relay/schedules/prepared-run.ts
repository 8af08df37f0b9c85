// What follows once a runner has read a workflow, for a schedule or a connector.

import type { CommandEnd, CommandInput, CommandResult } from "../../protocol/commands.ts";
import { clip } from "../../protocol/text.ts";
import { createPlan } from "../plans/index.ts";
import { issueCommand } from "../runners/index.ts";
import type { Transaction } from "../store/store.ts";

type Preparation = CommandInput<"schedule.prepare">;

export function releaseEnvironment(tx: Transaction, runnerId: string, environmentId: string): Promise<unknown> {
  return issueCommand(tx, "plan.release", { runnerId, ownerId: environmentId }, { environmentIds: [environmentId] });
}

export async function startPreparedRun(
  tx: Transaction,
  runnerId: string,
  { planId, origin: { repositoryId }, environmentId, work: { inputs } }: Preparation,
  { config, plan, repositories }: CommandResult<"schedule.prepare">,
): Promise<void> {
  await createPlan(tx, { id: planId, repositoryId, runnerId, environmentId, config, plan, repositories, inputs });
}

/** Has the runner forget the environment that it saved for the plan. Returns why the run does not start. */
export async function dropPreparedRun(
  tx: Transaction,
  runId: string,
  { environmentId }: Preparation,
  end: CommandEnd<"schedule.prepare">,
): Promise<string> {
  const command = tx.db.selectFrom("commands").select("runnerId").where("ownerId", "=", runId);
  await releaseEnvironment(tx, (await command.executeTakeFirstOrThrow()).runnerId, environmentId);
  return end.outcome === "error" ? clip(end.reason, 4000) : "It was called off.";
}
