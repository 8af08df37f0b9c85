import type { Doorbell } from "./doorbell.ts";
import type { Span } from "./heard-events.ts";
import type { Dialect } from "./migrate.ts";
import type { StreamEnds } from "./stream-ends.ts";
import type { Database } from "./tables.ts";

export type Work<Result> = (db: Database) => Promise<Result>;
export type WriteWork<Result> = (db: Database, ends: StreamEnds) => Promise<Result>;

/** Each running replica has one connection of this name. */
export const listenerName = "muster relay";

/** The other relays on the same database. */
export interface Replicas {
  /** From now on their writes ring this doorbell. */
  join(doorbell: Doorbell): Promise<void>;
  /** Has them ring for a write that is committed. It is a hint, and may be lost. */
  tell(topics: Set<string>, span: Span | undefined): void;
  /** The database's clock, which all of them go by. */
  now: () => number;
  /** How many events all of them had appended, at the last poll. */
  readonly eventCount: number;
}

/** What Muster needs of a database. `Work` must wait on nothing but the database. */
export interface Engine {
  dialect: Dialect;
  /** For single queries. It sees only what is committed. */
  db: Database;
  /** Missing where one relay alone can use the database. */
  replicas?: Replicas;
  /** Runs queries against one committed state. */
  read<Result>(work: Work<Result>): Promise<Result>;
  /** Runs a transaction, serial with all others under the same lock, and resolves once it is on disk. */
  write<Result>(lock: string, work: WriteWork<Result>): Promise<Result>;
  /** Takes one more lock for the rest of a write. No other lock may be taken after it. */
  lockLast(db: Database, lock: string): Promise<void>;
  close(): Promise<void>;
}
