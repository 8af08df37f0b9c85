import { setTimeout as sleep } from "node:timers/promises";

const shortestMs = 1000;
const longestMs = 60_000;
const growth = 1.3;

/** The pauses between looks at another machine. They grow, since a wait for people can last days. */
export function pollingPauses(signal: AbortSignal): () => Promise<void> {
  let pauseMs = shortestMs;

  return async () => {
    await sleep(pauseMs, undefined, { signal });
    pauseMs = Math.min(longestMs, pauseMs * growth);
  };
}
