import { personName, relayName } from "../../protocol/mail.ts";
import { firstFree } from "../../protocol/text.ts";
import type { Database } from "../store/tables.ts";

export const reservedNames = [personName, relayName];

/** A name that no agent of the project has had, and that git accepts as part of a branch. */
export async function freeName(db: Database, projectId: string, wanted: string): Promise<string> {
  const stem = wanted.toLowerCase().replaceAll(".", "-");
  const similar = await db
    .selectFrom("agents")
    .select("name")
    .where("projectId", "=", projectId)
    .where((row) => row.or([row("name", "=", stem), row("name", "like", `${stem}-%`)]))
    .execute();
  const taken = new Set([...reservedNames, ...similar.map(({ name }) => name)]);

  return firstFree(stem, (name) => taken.has(name));
}
