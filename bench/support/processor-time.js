import { readdirSync, readFileSync } from "node:fs";

/** The user and system time of a process's threads. Linux's scheduler counts it in nanoseconds, and `stat` in 10 ms. */
export function processorMs(pid) {
  const threads = readdirSync(`/proc/${pid}/task`);
  const times = threads.map((id) => Number.parseInt(readFileSync(`/proc/${pid}/task/${id}/schedstat`, "utf8"), 10));
  return times.reduce((sum, ns) => sum + ns, 0) / 1e6;
}
