// Compares the live workspaces now and then, and reports the pairs that would conflict.

import { setTimeout as delay } from "node:timers/promises";
import type { Logger } from "pino";
import { mostForecastPaths } from "../../protocol/operations/forecast.ts";
import type { OutputOf } from "../../protocol/operations/index.ts";
import type { Machine } from "../job.ts";
import { findConflicts, type Glimpse, takeGlimpse } from "./glimpse.ts";

type Group = OutputOf<"forecast.list">["groups"][number];

interface Round extends Pick<Machine, "home" | "link"> {
  stopping: AbortSignal;
  /** A workspace can change or go at any moment, so a failure only means that there is no forecast this time. */
  skip(error: unknown): undefined;
  last: Map<string, Glimpse>;
  seen: Map<string, Glimpse>;
}

const shortestRestMs = 5000;
const longestRestMs = 300_000;
/** Resting this many times as long as a round took keeps the forecast to a twentieth of one core. */
const restFactor = 20;

async function compareGroup(
  { home, link, stopping, skip, last, seen }: Round,
  { project, workspaces }: Group,
): Promise<void> {
  const earlier = new Map<string, Glimpse>();

  for (const { id, site, warnedOf } of workspaces) {
    stopping.throwIfAborted();
    const glimpse = await takeGlimpse(home, id, site, last.get(id)).catch(skip);
    if (!glimpse) continue;

    for (const [otherId, other] of earlier) {
      if (warnedOf.includes(otherId) || glimpse.compared.has(other)) continue;

      stopping.throwIfAborted();
      const paths = (await findConflicts(glimpse, other).catch(skip))?.slice(0, mostForecastPaths);
      if (paths?.length) await link.call("forecast.report", { oneId: id, otherId, paths }, { project });
      glimpse.compared.add(other);
    }
    earlier.set(id, glimpse);
    seen.set(id, glimpse);
  }
}

/** Goes on until `stopping` fires, and never rejects. */
export async function forecastConflicts(
  { home, link }: Pick<Machine, "home" | "link">,
  stopping: AbortSignal,
  log: Logger,
): Promise<void> {
  const skip = (error: unknown): undefined => void log.debug({ err: error }, "skipped a conflict forecast");
  let last = new Map<string, Glimpse>();
  let restMs = shortestRestMs;

  while (!stopping.aborted) {
    try {
      await delay(restMs, undefined, { signal: stopping, ref: false });
      const { groups } = await link.call("forecast.list", {});
      const startedAt = performance.now();
      const seen = new Map<string, Glimpse>();

      for (const group of groups) await compareGroup({ home, link, stopping, skip, last, seen }, group);
      last = seen;
      restMs = Math.min(longestRestMs, Math.max(shortestRestMs, (performance.now() - startedAt) * restFactor));
    } catch (error) {
      skip(error);
    }
  }
}
