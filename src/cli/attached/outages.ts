import { rideOut } from "../../client/ride-out.ts";
import { MusterError } from "../../protocol/errors.ts";

/** Longer than a restart takes. With an inbox wait before it, it still ends inside the 60 s that clients allow. */
const longestOutageMs = 20_000;

/** Repeats an attempt while the relay is away, for as long as an agent can be kept waiting. */
export function rideOutBriefly<Result>(attempt: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
  let firstFailureMs: number | undefined;

  return rideOut(attempt, {
    signal,
    onOutage(error, elapsedMs) {
      firstFailureMs ??= elapsedMs;
      if (elapsedMs - firstFailureMs < longestOutageMs) return;
      if (error.code !== "unreachable") throw error;
      throw new MusterError(error.code, error.message, "Ask the person to start it with `muster up`, then try again.");
    },
  });
}
