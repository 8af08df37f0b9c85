// A workflow that a connector starts. As for a schedule, the runner reads it and the relay makes the plan.

import { sql } from "kysely";
import type { ConnectorRunView } from "../../protocol/connectors.ts";
import { newEnvironmentId } from "../../protocol/environments.ts";
import { MusterError } from "../../protocol/errors.ts";
import { newId } from "../../protocol/ids.ts";
import { relayName } from "../../protocol/mail.ts";
import type { ParsedInputOf } from "../../protocol/operations/index.ts";
import { asText } from "../../protocol/templates.ts";
import { count } from "../../protocol/text.ts";
import { getAgent } from "../agents/index.ts";
import type { JobContext } from "../job.ts";
import { person, sendOnBehalf } from "../mail/index.ts";
import { type CommandEnds, getRunnerFor, issueCommand, withdrawCommands } from "../runners/index.ts";
import { dropPreparedRun, startPreparedRun } from "../schedules/index.ts";
import type { Transaction } from "../store/store.ts";
import type { ConnectorRow, ConnectorRunRow } from "../store/tables.ts";
import { type Database, fromJson, toTimestamp } from "../store/tables.ts";
import { notAllowed } from "./queries.ts";

const startingMs = 600_000;
const failuresKept = 100;

export function findRun(db: Database, id: string): Promise<ConnectorRunRow | undefined> {
  return db.selectFrom("connectorRuns").selectAll().where("id", "=", id).executeTakeFirst();
}

async function requireRoom({ db }: Transaction, { id, name }: ConnectorRow, atOnce: number): Promise<void> {
  const going = await db
    .selectFrom("connectorRuns")
    .leftJoin("plans", "plans.id", "connectorRuns.id")
    .select("connectorRuns.id")
    .where("connectorId", "=", id)
    .where((row) => row.or([row("state", "=", "starting"), row("plans.status", "=", "running")]))
    .execute();
  if (going.length < atOnce) return;

  const message = `The connector ${name} has ${count(going.length, "plan")} going, and may have ${atOnce}.`;
  throw new MusterError("cap_reached", message, "Nothing was started. Send it again when one has ended.");
}

export async function beginRun(
  tx: Transaction,
  connector: ConnectorRow,
  { workflow, inputs: sent }: ParsedInputOf<"connector.start">,
): Promise<ConnectorRunView> {
  const allowed = connector.workflows === null ? undefined : fromJson(connector.workflows);
  const work = allowed?.works.find((each) => each.workflow.toLowerCase() === workflow.toLowerCase());
  if (!allowed || !work) throw notAllowed(connector, `start "${workflow}"`, `--workflow ${workflow}`);

  const fixed = Object.keys(sent).find((input) => Object.hasOwn(work.inputs, input));
  if (fixed) throw new MusterError("forbidden", `The person has fixed the input "${fixed}".`, "Leave it out.");
  await requireRoom(tx, connector, allowed.atOnce);

  const { repositoryId, runnerId, environmentId = null } = allowed;
  await getRunnerFor(tx.db, runnerId, tx.projectId);
  const planId = newId("plan", 8);
  const run = { workflow: work.workflow, state: "starting", reason: null } as const;
  await tx.db
    .insertInto("connectorRuns")
    .values({ ...run, id: planId, connectorId: connector.id, projectId: tx.projectId, runnerId, at: tx.now })
    .execute();

  const inputs = Object.fromEntries(Object.entries(sent).map(([input, value]) => [input, asText(value)]));
  await issueCommand(
    tx,
    "connector.prepare",
    { runnerId, ownerId: planId },
    {
      origin: { repositoryId, environmentId },
      work: { ...work, inputs: { ...inputs, ...work.inputs } },
      planId,
      environmentId: newEnvironmentId(runnerId),
    },
  );
  return { ...run, planId, planStatus: null, at: toTimestamp(tx.now) };
}

/** The person gets one message for a row of runs that fail for one reason. */
async function failRun(tx: Transaction, run: ConnectorRunRow, reason: string): Promise<void> {
  const { id, connectorId, workflow } = run;
  const { name } = await getAgent(tx.db, connectorId);
  const latest = tx.db.selectFrom("connectorRuns").where("connectorId", "=", connectorId).orderBy("seq", "desc");
  const last = await latest.select("reason").where("state", "!=", "starting").limit(1).executeTakeFirst();

  await tx.db.updateTable("connectorRuns").set({ state: "failed", reason }).where("id", "=", id).execute();
  await tx.db
    .deleteFrom("connectorRuns")
    .where("connectorId", "=", connectorId)
    .where("state", "=", "failed")
    .where("seq", "not in", latest.select("seq").limit(failuresKept))
    .execute();
  tx.emit("connector.failed", { agentId: connectorId }, { name, workflow, planId: id, reason });

  if (last?.reason === reason) return;
  const body = `The connector ${name} could not start ${workflow}. ${reason}`;
  await sendOnBehalf(tx, relayName, { ...person, wakes: true }, body);
}

async function giveUpRun(tx: Transaction, runId: string, reason: string): Promise<void> {
  const run = await findRun(tx.db, runId);
  if (run?.state !== "starting") return;

  await withdrawCommands(tx, runId, ["connector.prepare"]);
  await failRun(tx, run, reason);
}

export async function callOffRuns(tx: Transaction, connectorId: string): Promise<void> {
  const runs = tx.db.selectFrom("connectorRuns").select("id").where("connectorId", "=", connectorId);
  for (const { id } of await runs.where("state", "=", "starting").execute()) {
    await giveUpRun(tx, id, "The connector was removed first.");
  }
}

export async function giveUpSlowRuns({ db, hasElapsed, write }: JobContext): Promise<void> {
  const starting = db.selectFrom("connectorRuns").where("state", "=", sql.lit("starting" as const));
  for (const { id, projectId, at } of await starting.select(["id", "projectId", "at"]).execute()) {
    if (!hasElapsed(at, startingMs)) continue;
    await write(projectId, (tx) => giveUpRun(tx, id, "The runner did not answer in time. `muster up` starts it."));
  }
}

export const connectorCommandEnds: CommandEnds<"connector.prepare"> = {
  async "connector.prepare"(tx, planId, end, input) {
    const run = await findRun(tx.db, planId);
    if (run?.state !== "starting" || end.outcome !== "prepared") {
      const reason = await dropPreparedRun(tx, planId, input, end);
      if (run?.state === "starting") await failRun(tx, run, reason);
      return;
    }

    const { connectorId, runnerId, workflow } = run;
    await startPreparedRun(tx, runnerId, input, end);
    await tx.db.updateTable("connectorRuns").set({ state: "started" }).where("id", "=", planId).execute();

    const { name } = await getAgent(tx.db, connectorId);
    tx.emit("connector.started", { planId, agentId: connectorId }, { name, workflow });
  },
};
