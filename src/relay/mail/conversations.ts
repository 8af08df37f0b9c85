import { sql } from "kysely";
import type { Database } from "../store/tables.ts";

export interface Conversation {
  conversation: string;
  lastSeq: number;
}

/** The latest first. It steps through the index from each to the next, where `group by` would read every message. */
export async function listConversations(db: Database, projectId: string): Promise<Conversation[]> {
  const ofProject = sql`from "messages" where "projectId" = ${projectId}`;
  const { rows } = await sql<Conversation>`
    with recursive "known" ("name") as (
      select min("conversation") ${ofProject}
      union all
      select (select min("conversation") ${ofProject} and "conversation" > "name") from "known" where "name" is not null)
    select "name" as "conversation", (select max("seq") ${ofProject} and "conversation" = "name") as "lastSeq"
    from "known" where "name" is not null order by "lastSeq" desc`.execute(db);
  return rows;
}
