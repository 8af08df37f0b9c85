// Runs the periodic jobs that are due, one after another, and notices when the relay has been away.

import type { Logger } from "pino";
import { hasCode } from "../protocol/errors.ts";
import type { Job, JobContext } from "./job.ts";
import type { JobRun } from "./job-runs.ts";
import { jobs } from "./jobs.ts";
import type { Store } from "./store/store.ts";

const tickMs = 1000;
/** A longer gap between good ticks means that the machine slept, the database was away or the clock was set. */
const outageMs = 20_000;
/** The same, once a tick has found the database away: no heartbeat could be stored meanwhile. */
const knownOutageMs = 4000;
/** After so many ticks with no event in any project, only one in four runs the jobs. They are most of an idle relay's cost. */
const quietTicks = 30;

export interface RunningJobs {
  /** Runs the jobs that are due without waiting for the next tick, for a caller that has moved the clock. */
  runNow(): Promise<void>;
  stop(): Promise<void>;
}

export function startJobs(store: Store, log: Logger): RunningJobs {
  const runs: (JobRun & { run: Job })[] = jobs.map((job) => ({ ...job }));
  store.jobRuns.push(...runs);
  let lastTickAt = store.now();
  let wasAway = false;
  const quiet = { eventMark: 0, ticks: 0 };
  let ticking: Promise<void> | undefined;

  async function tick(): Promise<void> {
    const now = store.now();
    quiet.ticks = store.eventMark === quiet.eventMark ? quiet.ticks + 1 : 0;
    quiet.eventMark = store.eventMark;
    if (quiet.ticks > quietTicks && quiet.ticks % 4 !== 0) return;

    if (Math.abs(now - lastTickAt) > (wasAway ? knownOutageMs : outageMs)) store.awakeSince = now;

    const context: JobContext = {
      db: store.engine.db,
      dialect: store.engine.dialect,
      settings: store.settings,
      notifier: store.notifier,
      now,
      hasElapsed: (since, periodMs) => now - Math.max(since, store.awakeSince) >= periodMs,
      write: (projectId, work, lock) => store.write({ projectId, actor: "relay", lock }, work),
    };

    for (const job of runs) {
      if (job.everyMs > tickMs && Math.abs(now - (job.startedAt ?? 0)) < job.everyMs) continue;

      job.startedAt = now;
      try {
        await job.run(context);
        job.isFailing = false;
      } catch (error) {
        if (hasCode(error, "unreachable")) {
          job.startedAt = 0;
          throw error;
        }
        log.error({ err: error, job: job.name }, "a job failed");
        job.isFailing = true;
        job.lastError = { at: store.now(), error };
      }
      job.endedAt = store.now();
    }
    wasAway = false;
    lastTickAt = now;
  }

  function tickAlone(): Promise<void> {
    ticking ??= tick()
      .catch((error) => {
        if (!wasAway) log.error({ err: error }, "the database is not answering");
        quiet.ticks = 0;
        wasAway = true;
      })
      .finally(() => {
        ticking = undefined;
      });
    return ticking;
  }
  const timer = setInterval(tickAlone, tickMs);

  return {
    async runNow() {
      await ticking;
      quiet.ticks = 0;
      await tickAlone();
    },
    async stop() {
      clearInterval(timer);
      await ticking;
    },
  };
}
