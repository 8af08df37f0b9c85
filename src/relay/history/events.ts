import type { MusterEvent } from "../../protocol/events.ts";
import { type Database, type EventRow, fromJson, toTimestamp } from "../store/tables.ts";
import { describeEvent } from "./describe-event.ts";

export interface EventFilter {
  stream: string;
  planId: string | undefined;
  agentId: string | undefined;
  /** Without it, the page is the latest one. */
  after: string | undefined;
  limit: number;
}

export interface EventPage {
  events: MusterEvent[];
  cursor: string;
}

function showEvent({ seq, type, at, actor, planId, taskId, agentId, data: json }: EventRow): MusterEvent {
  const data = fromJson(json);
  const text = describeEvent(type, data as never);
  return { cursor: String(seq), type, at: toTimestamp(at), actor, planId, taskId, agentId, text, data } as MusterEvent;
}

export async function lastCursor(db: Database, stream: string): Promise<string> {
  const row = await db.selectFrom("streams").select("lastSeq").where("id", "=", stream).executeTakeFirst();
  return String(row?.lastSeq ?? 0);
}

/** `db` must be a snapshot, since a short page's cursor is the end of the stream. */
export async function readEvents(db: Database, filter: EventFilter): Promise<EventPage> {
  const { stream, planId, agentId, after, limit } = filter;
  let query = db.selectFrom("events").selectAll().where("stream", "=", stream).limit(limit);
  if (planId !== undefined) query = query.where("planId", "=", planId);
  if (agentId !== undefined) query = query.where("agentId", "=", agentId);

  const rows =
    after === undefined
      ? (await query.orderBy("seq", "desc").execute()).reverse()
      : await query.where("seq", ">", Number(after)).orderBy("seq").execute();

  const events = rows.map(showEvent);
  const endOfFullPage = events[limit - 1]?.cursor;
  return { events, cursor: endOfFullPage ?? (await lastCursor(db, stream)) };
}
