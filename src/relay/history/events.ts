import type { EventData, MusterEvent } from "../../protocol/events.ts";
import type { Call } from "../call.ts";
import { findMessages, mayRead, showMessage } from "../mail/index.ts";
import { lastSeqOf } from "../store/store.ts";
import { type Database, type EventRow, fromJson, toTimestamp } from "../store/tables.ts";
import { describeEvent } from "./describe-event.ts";

export interface EventFilter {
  stream: string;
  planId: string | undefined;
  /** Only what is about this participant, and its mail. The person has no id. */
  about: { name: string; agentId: string | null } | undefined;
  /** Without it, the page is the latest one. */
  after: string | undefined;
  limit: number;
}

export interface EventPage {
  events: MusterEvent[];
  cursor: string;
  /** Whether more may follow at once. A page can be full and still show nothing. */
  isFull: boolean;
}

/** Events carry their messages, so this is what bounds the memory that one reader takes. */
const bytesPerPage = 2 ** 20;

type Parsed = Omit<EventRow, "data"> & { data: Partial<EventData<"message.sent">> };

export async function lastCursor(db: Database, stream: string): Promise<string> {
  return String(await lastSeqOf(db, stream));
}

/** Nearest to the cursor first, or latest first if there is none. */
async function selectRows(db: Database, { stream, planId, about, after, limit }: EventFilter): Promise<EventRow[]> {
  const direction = after === undefined ? "desc" : "asc";
  const events = db
    .selectFrom("events")
    .selectAll("events")
    .where("stream", "=", stream)
    .$if(planId !== undefined, (query) => query.where("planId", "=", planId ?? ""))
    .limit(limit);
  const inOrder = events.where("seq", ">", Number(after ?? 0)).orderBy("seq", direction);
  if (!about) return inOrder.execute();

  const own = about.agentId === null ? [] : await inOrder.where("agentId", "=", about.agentId).execute();
  const mail = await events
    .innerJoin("deliveries", (join) =>
      join.onRef("deliveries.projectId", "=", "stream").onRef("deliveries.seq", "=", "events.seq"),
    )
    .where("recipient", "=", about.name)
    .where("state", "!=", "held")
    .where("deliveries.seq", ">", Number(after ?? 0))
    .orderBy("deliveries.seq", direction)
    .execute();

  const merged = [...new Map([...own, ...mail].map((row) => [row.seq, row])).values()];
  return merged.sort((one, other) => (one.seq - other.seq) * (direction === "asc" ? 1 : -1)).slice(0, limit);
}

function cutToSize(rows: Parsed[]): Parsed[] {
  let bytes = 0;
  const last = rows.findIndex(({ data }) => {
    bytes += data.bytes ?? 0;
    return bytes >= bytesPerPage;
  });
  return last === -1 ? rows : rows.slice(0, last + 1);
}

async function showEvents(db: Database, stream: string, rows: Parsed[]): Promise<MusterEvent[]> {
  const seqs = rows.filter(({ type }) => type === "message.sent").map(({ seq }) => seq);
  const messages = new Map(
    (await findMessages(db, stream, seqs)).map((message) => [message.seq, showMessage(message)]),
  );

  return rows.map(({ seq, type, at, actor, planId, taskId, agentId, data: stored }) => {
    const data = { ...stored, ...messages.get(seq) };
    const text = describeEvent(type, data as never);
    return {
      cursor: String(seq),
      type,
      at: toTimestamp(at),
      actor,
      planId,
      taskId,
      agentId,
      text,
      data,
    } as MusterEvent;
  });
}

/** `db` must be a snapshot, since a short page's cursor is the end of the stream. */
export async function readEvents(db: Database, call: Call, filter: EventFilter): Promise<EventPage> {
  const selected = (await selectRows(db, filter)).map((row) => ({ ...row, data: fromJson(row.data) }) as Parsed);
  const rows = cutToSize(selected);
  const isFull = filter.after !== undefined && (rows.length === filter.limit || rows.length < selected.length);
  if (filter.after === undefined) rows.reverse();

  const visible = rows.filter(({ data }) => mayRead(call, data.participants ?? null));
  return {
    events: await showEvents(db, filter.stream, visible),
    cursor: isFull ? String(rows.at(-1)?.seq) : await lastCursor(db, filter.stream),
    isFull,
  };
}
