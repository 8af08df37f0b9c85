import { defaultProject } from "../../protocol/access.ts";
import { MusterError } from "../../protocol/errors.ts";
import type { Caller } from "../call.ts";
import type { Transaction } from "../store/store.ts";
import type { Database } from "../store/tables.ts";

/** Returns false if the project was already there. */
export async function addProject(tx: Transaction, name: string): Promise<boolean> {
  const added = await tx.db
    .insertInto("projects")
    .values({ id: name, createdAt: tx.now })
    .onConflict((conflict) => conflict.doNothing())
    .returning("id")
    .executeTakeFirst();

  if (added) tx.emit("project.created", {}, { name });
  return added !== undefined;
}

/** The project that a call is about: the one it names, or else its token's. */
export async function resolveProject(db: Database, caller: Caller, named: string | undefined): Promise<string> {
  const own = caller.projectId ?? defaultProject;
  const wanted = named?.toLowerCase() || own;
  if (wanted === own) return own;

  if (caller.projectId !== null) {
    throw new MusterError("forbidden", `This token reaches only the project "${own}".`);
  }

  const project = await db.selectFrom("projects").select("id").where("id", "=", wanted).executeTakeFirst();
  if (project) return project.id;
  throw new MusterError("not_found", `There is no project "${wanted}".`, "Create it with `muster projects add`.");
}
