import type { MusterError } from "../protocol/errors.ts";
import type { MusterEvent } from "../protocol/events.ts";
import { limits } from "../protocol/limits.ts";
import type { InputOf, OutputOf } from "../protocol/operations/index.ts";
import type { MusterClient } from "./client.ts";
import { rideOut } from "./ride-out.ts";

export interface EventOptions extends Pick<InputOf<"activity.list">, "for" | "planId" | "stream"> {
  /** The cursor of the last event that was seen. By default, events start from the first call of `next`. */
  after?: string | undefined;
  /** Ends the iteration. */
  signal?: AbortSignal | undefined;
  /** Called once for each time that the relay goes away. */
  onOutage?: (error: MusterError) => void;
}

/** Yields each event once and in order, whatever restarts. A page is fetched only when the last has been taken. */
export async function* followEvents(
  connect: () => MusterClient,
  { after, signal, onOutage, ...filter }: EventOptions,
): AsyncGenerator<MusterEvent> {
  function fetchPage(query: InputOf<"activity.list">): Promise<OutputOf<"activity.list">> {
    let isAway = false;
    return rideOut(async () => connect().call("activity.list", { ...filter, ...query }, { signal }), {
      signal,
      onOutage(error) {
        if (!isAway) onOutage?.(error);
        isAway = true;
      },
    });
  }

  try {
    for (let cursor = after ?? (await fetchPage({ limit: 1 })).cursor; ; ) {
      const page = await fetchPage({ after: cursor, limit: 1000, waitMs: limits.waitMs });
      yield* page.events;
      cursor = page.cursor;
    }
  } catch (error) {
    if (!signal?.aborted) throw error;
  }
}
