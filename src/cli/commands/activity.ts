import type { Context } from "../context.ts";
import { plain, table } from "../output.ts";

export default async function activity(
  { client, out }: Context,
  [planId]: string[],
  { limit = "100" }: { limit?: string },
): Promise<undefined> {
  const { events } = await client.call("activity.list", { planId, limit: Number(limit) });
  const rows = events.map(({ at, actor, planId, taskId, text }) =>
    [`${at.slice(0, 19)}Z`, actor, planId ?? "", taskId ?? "", text].map(plain),
  );
  out.result({ events }, () => (rows.length > 0 ? table(rows) : ["Nothing has happened yet."]));
}
