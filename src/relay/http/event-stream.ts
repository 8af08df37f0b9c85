// Server-sent events. Each page is read from the table only after the last was written to the socket, so a
// slow reader holds one page of memory and misses nothing.

import type { Context } from "hono";
import { streamSSE } from "hono/streaming";
import { invoke } from "../invoke.ts";
import type { Store } from "../store/store.ts";
import { admitRequest, readInput } from "./read-request.ts";

const keepAliveMs = 15_000;

export async function streamEvents(store: Store, context: Context): Promise<Response> {
  const visit = await admitRequest(store, context);
  const { input: filter } = await readInput(context);
  const resumeAfter = context.req.header("last-event-id") || context.req.query("after");

  // Read before the stream opens, so that a bad filter or cursor gets an ordinary error.
  const latest = await invoke(visit, "activity.list", { ...filter, after: resumeAfter, limit: 1 });

  return streamSSE(context, async (stream) => {
    let after = resumeAfter ?? latest.cursor;
    // An id with no data sets where a reader resumes, even if it is cut off before its first event.
    await stream.write(`id: ${after}\n\n`);

    try {
      while (!stream.aborted && !visit.signal.aborted) {
        const page = await invoke(visit, "activity.list", { ...filter, after, waitMs: keepAliveMs });

        if (page.events.length === 0) await stream.write(": still here\n\n");
        for (const event of page.events) await stream.writeSSE({ id: event.cursor, data: JSON.stringify(event) });
        after = page.cursor;
      }
    } catch {
      // The token was revoked, or the database is away. The reader learns which when it reconnects.
    }
  });
}
