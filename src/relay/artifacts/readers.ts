// The one rule for who reads an artifact.

import type { ExpressionBuilder, ExpressionWrapper, SqlBool } from "kysely";
import { hasScope } from "../../protocol/access.ts";
import { MusterError } from "../../protocol/errors.ts";
import { personName } from "../../protocol/mail.ts";
import type { Call } from "../call.ts";
import { includes, nameOf } from "../mail/index.ts";
import type { ArtifactRow, Database, Tables } from "../store/tables.ts";

type OnArtifacts = ExpressionBuilder<Tables, "artifacts">;
type Condition = ExpressionWrapper<Tables, "artifacts", SqlBool>;

function isSharedWith(row: OnArtifacts, name: string, agentId: string): Condition {
  const links = row.selectFrom("artifactLinks as link").select("link.role").whereRef("artifactId", "=", "artifacts.id");
  const byMessage = links
    .innerJoin("messages", (join) =>
      join.onRef("messages.projectId", "=", "link.projectId").onRef("messages.seq", "=", "link.messageSeq"),
    )
    .where((message) => includes(message as never, name));
  const byTask = links
    .innerJoin("tasks", (join) =>
      join.onRef("tasks.planId", "=", "link.planId").onRef("tasks.taskId", "=", "link.taskId"),
    )
    .where("tasks.agentId", "=", agentId);
  return row.or([row.exists(byMessage), row.exists(byTask)]);
}

export function readableBy({ caller, projectId }: Call): (row: OnArtifacts) => Condition {
  return (row) => {
    const isPublic = row("sensitivity", "=", "public");
    if (!hasScope(caller.role, "browse")) return isPublic;

    const inProject = row("artifacts.projectId", "=", projectId);
    if (caller.role === "admin") return row.or([isPublic, inProject]);

    const name = nameOf(caller) ?? "";
    const isSensitive = row("sensitivity", "=", "sensitive");
    const isAllowed = row.or([
      row("sensitivity", "=", "normal"),
      row("ownerId", "=", caller.id),
      name === personName ? isSensitive : row.and([isSensitive, isSharedWith(row, name, caller.id)]),
    ]);
    return row.or([isPublic, row.and([inProject, isAllowed])]);
  };
}

/** An artifact that the caller may not read is as good as missing. */
export async function getArtifact(db: Database, call: Call, id: string): Promise<ArtifactRow> {
  const readable = db.selectFrom("artifacts").selectAll().where(readableBy(call));
  const artifact = await readable.where("id", "=", id).executeTakeFirst();
  if (artifact) return artifact;
  throw new MusterError("not_found", `There is no artifact ${id} that you can read.`);
}
