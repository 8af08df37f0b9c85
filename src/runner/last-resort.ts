import type { Logger } from "pino";
import type { Home } from "../local/home.ts";
import { stopRecorded } from "../local/recorded-processes.ts";

/**
 * On an error that nothing caught, stops the runner's processes and exits, so that no agent spends unwatched.
 * The signal fires first: what is cut short must be left for the next runner, and not reported as a failure.
 */
export function exitOnCrash(home: Home, log: Logger): AbortSignal {
  const crash = new AbortController();

  process.on("uncaughtException", (error) => {
    if (crash.signal.aborted) return;
    crash.abort();
    log.fatal({ err: error }, "the runner has crashed, and is stopping its processes");

    stopRecorded(home)
      .catch((failure) => log.error({ err: failure }, "some may still be running: `muster down` stops them"))
      .finally(() => process.exit(1));
  });
  return crash.signal;
}
