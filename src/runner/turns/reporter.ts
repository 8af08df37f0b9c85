// Tells the relay how a turn is going, in order, without making the agent wait for it.

import { explain } from "../../protocol/errors.ts";
import type { InputOf } from "../../protocol/operations/index.ts";
import type { Job } from "../job.ts";

type Report = Omit<InputOf<"turns.report">, "turnId">;

export interface Reporter {
  /** Of the values that pile up while the relay is away, the latest of each kind is sent. */
  report(change: Report): void;
  flush(): Promise<void>;
}

export function openReporter({ link, command, log }: Job, turnId: string): Reporter {
  let waiting: Report | undefined;
  let sending = Promise.resolve();

  async function send(): Promise<void> {
    const report = waiting;
    waiting = undefined;
    await link
      .call("turns.report", { turnId, ...report }, { project: command.project })
      .catch((error) => log("note", `Could not record the turn's progress: ${explain(error)}`));
  }

  return {
    report(change) {
      if (!waiting) sending = sending.then(send);
      waiting = { ...waiting, ...change };
    },
    flush: () => sending,
  };
}
