import type { Transaction } from "./store/store.ts";
import type { Database } from "./store/tables.ts";

export interface JobContext {
  db: Database;
  now: number;
  /** Whether a period has run out. After an outage or a sleep, every period starts again in full. */
  hasElapsed(since: number, periodMs: number): boolean;
  write(projectId: string, work: (tx: Transaction) => Promise<void>): Promise<void>;
}

export type Job = (context: JobContext) => Promise<void>;
