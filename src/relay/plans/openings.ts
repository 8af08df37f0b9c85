import type { TaskRow } from "../store/tables.ts";
import { isCommand } from "./queries.ts";

export interface Openings {
  /** How many more pending tasks may start. */
  room: number;
  /** Whether `run:` tasks may be among them. */
  commandsMayStart: boolean;
  /** The conflicted `run:` task whose turn it is to run again. */
  rerun: TaskRow | undefined;
}

/**
 * What a plan may start, given its tasks that are in progress or blocked.
 *
 * A blocked task keeps its place in the plan, so that a fault which stops one agent does not draw in all
 * the rest. It gives up its slot on the machine, so that it holds no other plan up.
 *
 * `run:` tasks that conflicted run again one at a time, with no new ones beside them. Run together, all but
 * one would conflict again.
 */
export function findOpenings(active: TaskRow[], concurrency: number, freeSlots: number): Openings {
  const reruns = active.filter((task) => isCommand(task) && task.returns > 0 && task.status === "in-progress");
  const oneIsRunning = reruns.some((task) => task.agentId !== null);

  return {
    room: Math.max(0, Math.min(concurrency - active.length, freeSlots)),
    commandsMayStart: reruns.length === 0,
    rerun: oneIsRunning ? undefined : reruns[0],
  };
}
