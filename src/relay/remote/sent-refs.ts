// Refs on their way from a mirror to the repository's home.
//
//   held → due → delivered

import type { Site } from "../../protocol/commands.ts";
import { newId } from "../../protocol/ids.ts";
import { relayName } from "../../protocol/mail.ts";
import { savedRefsRoot } from "../../protocol/saved-refs.ts";
import type { Handlers } from "../call.ts";
import type { JobContext } from "../job.ts";
import { person, sendOnBehalf } from "../mail/index.ts";
import { type CommandEnds, issueCommand, withdrawCommands } from "../runners/index.ts";
import type { Transaction } from "../store/store.ts";
import type { SentRefRow } from "../store/tables.ts";
import { type Database, fromJson, toJson } from "../store/tables.ts";
import { bundleHandlers } from "./bundles.ts";
import { homeRunnerOf, siteOfCommand } from "./errand.ts";

type NewRef = Pick<SentRefRow, "name" | "commit" | "bundleId" | "state">;

const retryMs = 60_000;

function deliveryTopic(repositoryId: string): string {
  return `refs:${repositoryId}`;
}

/** The plan is left out of the address, so that it can end while the home is away. */
export async function deliver(tx: Transaction, { id, repositoryId, site, name, commit }: SentRefRow): Promise<void> {
  const home = await homeRunnerOf(tx.db, tx.projectId, repositoryId);
  await tx.db.updateTable("sentRefs").set({ state: "due", changedAt: tx.now }).where("id", "=", id).execute();

  const address = { runnerId: home.id, ownerId: id, lane: deliveryTopic(repositoryId) };
  await issueCommand(tx, "ref.receive", address, { site: fromJson(site), name, commit });
}

export async function addRef(tx: Transaction, site: Site, ref: NewRef): Promise<void> {
  const row: SentRefRow = {
    ...ref,
    id: newId("ref"),
    projectId: tx.projectId,
    repositoryId: site.repositoryId,
    // The plan's environment may be gone by then.
    site: toJson<Site>({ ...site, environmentId: null }),
    problem: null,
    changedAt: tx.now,
  };
  await tx.db.insertInto("sentRefs").values(row).execute();
  if (row.state === "due") await deliver(tx, row);
}

function findRef(
  db: Database,
  { repositoryId }: Site,
  ref: Pick<SentRefRow, "name" | "commit">,
): Promise<Pick<SentRefRow, "state" | "problem"> | undefined> {
  return db
    .selectFrom("sentRefs")
    .select(["state", "problem"])
    .where((row) => row.and({ repositoryId, ...ref }))
    .where("state", "!=", "held")
    .executeTakeFirst();
}

export const sentRefHandlers: Handlers<"refs.send"> = {
  async "refs.send"(call, { commandId, bundleId, refs, waitMs }) {
    const { db, projectId } = call;
    const site = await siteOfCommand(db, call, commandId);
    if (bundleId !== null) await bundleHandlers["bundles.get"](call, { commandId, bundleId });

    await call.write(async (tx) => {
      for (const ref of refs) {
        if (!(await findRef(tx.db, site, ref))) await addRef(tx, site, { ...ref, bundleId, state: "due" });
      }
      return {};
    });

    const home = await homeRunnerOf(db, projectId, site.repositoryId);
    const rows = await call.until(
      { waitMs: home.online ? waitMs : 0, topic: deliveryTopic(site.repositoryId) },
      () => Promise.all(refs.map((ref) => findRef(db, site, ref))),
      (seen) => seen.every((row) => row?.state === "delivered" || row?.problem),
    );
    return { delivered: rows.every((row) => row?.state === "delivered") };
  },
};

/** Its task names a ref that `muster rescue` will not find. The queue tells of work that was handed in. */
async function reportUndelivered(tx: Transaction, id: string, reason: string): Promise<void> {
  const ref = await tx.db.selectFrom("sentRefs").select(["name", "problem"]).where("id", "=", id).executeTakeFirst();
  if (ref?.problem !== null || !ref.name.startsWith(`${savedRefsRoot}/`)) return;

  const text = `${ref.name} could not be written at its repository's home. ${reason}`;
  await sendOnBehalf(
    tx,
    relayName,
    { ...person, wakes: true },
    `${text}\n\nThe relay keeps that work, and tries again every minute or two.`,
  );
}

export const sentRefCommandEnds: CommandEnds<"ref.receive"> = {
  async "ref.receive"(tx, id, end, { site }) {
    if (end.outcome === "withdrawn") return;
    if (end.outcome === "error") await reportUndelivered(tx, id, end.reason);

    const change = end.outcome === "error" ? { problem: end.reason } : ({ state: "delivered", problem: null } as const);
    await tx.db
      .updateTable("sentRefs")
      .set({ ...change, changedAt: tx.now })
      .where("id", "=", id)
      .execute();
    tx.ring(deliveryTopic(site.repositoryId));
    tx.ring(tx.projectId);
  },
};

async function isOnItsWay(db: Database, { id, projectId, repositoryId }: SentRefRow): Promise<boolean> {
  const home = await homeRunnerOf(db, projectId, repositoryId).catch(() => undefined);
  if (!home) return true;

  const command = db.selectFrom("commands").select("id");
  const sent = command.where((row) => row.and({ ownerId: id, runnerId: home.id, state: "issued" }));
  return (await sent.executeTakeFirst()) !== undefined;
}

/** For a home that could not write a ref, or that has been moved. */
export async function resendRefs({ db, now, write }: JobContext): Promise<void> {
  const due = db
    .selectFrom("sentRefs")
    .selectAll()
    .where("state", "=", "due")
    .where("changedAt", "<", now - retryMs);

  for (const row of await due.execute()) {
    if (await isOnItsWay(db, row)) continue;

    await write(row.projectId, async (tx) => {
      if (await isOnItsWay(tx.db, row)) return;
      await withdrawCommands(tx, row.id, ["ref.receive"]);
      await deliver(tx, row);
    });
  }
}
