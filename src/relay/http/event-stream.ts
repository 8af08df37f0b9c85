// Server-sent events. Each page is read from the table only after the last has left for the socket, so a slow
// reader holds one page of memory. One that stops reading is cut off, and misses nothing when it resumes.

import type { ServerResponse } from "node:http";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import type { Context } from "hono";
import { LiveStream } from "../connectors/index.ts";
import { invoke, type Visit } from "../invoke.ts";
import type { Store } from "../store/store.ts";
import { admitRequest, readInput } from "./read-request.ts";

const keepAliveMs = 15_000;
export const streamHeaders = { "content-type": "text/event-stream", "cache-control": "no-cache" };
export const keepAlive = ": still here\n\n";
/** An idle agent's stream reads the database only this often. */
const streamWaitMs = 600_000;

/** One timer serves them all: waking for each of thousands would cost more than the writing does. */
const open = new Set<ServerResponse>();
let keepingAlive: NodeJS.Timeout | undefined;

function keepOpen(response: ServerResponse): void {
  if (response.destroyed) return;

  if (open.size === 0) keepingAlive = setInterval(keepAllAlive, keepAliveMs);
  open.add(response);
  response.once("close", () => {
    open.delete(response);
    if (open.size === 0) clearInterval(keepingAlive);
  });
}

function keepAllAlive(): void {
  for (const response of open) if (!response.writableEnded && !response.writableNeedDrain) response.write(keepAlive);
}

function write(response: ServerResponse, text: string, slowMs: number): Promise<void> | undefined {
  // Node would otherwise hold the text until its next tick.
  response.cork();
  const hasRoom = response.write(text);
  response.uncork();
  if (hasRoom || response.destroyed) return undefined;

  return new Promise((resolve) => {
    const timer = setTimeout(() => response.destroy(), slowMs);
    const done = (): void => {
      clearTimeout(timer);
      response.off("drain", done).off("close", done);
      resolve();
    };
    response.on("drain", done).on("close", done);
  });
}

async function pump(visit: Visit, filter: object, first: string, response: ServerResponse): Promise<void> {
  const live = visit.caller.role === "connector" ? new LiveStream(visit) : undefined;
  // A connector has its presence to renew, and a browser's session runs out with no ring.
  const waiting = live || visit.caller.sessionHash ? visit : { ...visit, streamWaitMs };
  keepOpen(response);

  try {
    for (let after = first; !response.destroyed && !visit.signal.aborted; ) {
      if (live) await live.renew();
      const { events, cursor } = await invoke(waiting, "activity.list", { ...filter, after, waitMs: keepAliveMs });
      const frames = events.map((event) => `id: ${event.cursor}\ndata: ${JSON.stringify(event)}\n\n`);
      if (frames.length > 0) await write(response, frames.join(""), visit.store.settings.slowReaderMs);
      after = cursor;
    }
  } catch {
    // The token was revoked, the database is away or the relay is stopping. The reader learns which when it reconnects.
  }
  response.end();
  // If this fails too, the connector goes offline for its silence.
  await live?.close().catch(() => {});
}

export async function streamEvents(store: Store, context: Context): Promise<Response> {
  const visit = await admitRequest(store, context);
  const { input: filter } = await readInput(context);
  const resumeAfter = context.req.header("last-event-id") || context.req.query("after");

  // Read before the stream opens, so that a bad filter or cursor gets an ordinary error.
  const latest = await invoke(visit, "activity.list", { ...filter, after: resumeAfter, limit: 1 });
  const after = resumeAfter ?? latest.cursor;

  const response: ServerResponse = context.env.outgoing;
  response.writeHead(200, streamHeaders);
  // An id with no data sets where a reader resumes, even if it is cut off before its first event.
  response.write(`id: ${after}\n\n`);
  await pump(visit, filter, after, response);
  return RESPONSE_ALREADY_SENT;
}
