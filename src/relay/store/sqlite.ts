// SQLite with group commit: the writes that arrive in one turn of the event loop share one sync to disk.

import { closeSync, openSync } from "node:fs";
import Sqlite from "better-sqlite3";
import { Kysely, SqliteDialect, type SqliteStatement } from "kysely";
import { LRUCache } from "lru-cache";
import type { Engine, Work } from "./engine.ts";
import type { Database } from "./tables.ts";

interface QueuedWrite {
  work: Work<unknown>;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/** Kysely prepares every statement afresh, which costs more than running it. */
function withKysely(connection: Sqlite.Database): Database {
  const statements = new LRUCache<string, SqliteStatement>({
    max: 500,
    memoMethod: (text) => connection.prepare(text),
  });
  const database = { prepare: (text: string) => statements.memo(text), close: () => connection.close() };
  return new Kysely({ dialect: new SqliteDialect({ database }) });
}

export function openSqlite(file: string): Engine {
  // SQLite gives its log files the mode of the database file.
  closeSync(openSync(file, "a", 0o600));

  const connection = new Sqlite(file);
  connection.pragma("journal_mode = WAL");
  connection.pragma("synchronous = FULL");
  // On macOS a plain fsync stops at the drive's cache.
  connection.pragma("fullfsync = ON");
  connection.pragma("foreign_keys = ON");
  const writer = withKysely(connection);

  // A connection of their own keeps readers from seeing a batch before it commits.
  const readConnection = new Sqlite(file, { readonly: true });
  const reader = withKysely(readConnection);

  const queue: QueuedWrite[] = [];
  let committing = Promise.resolve();

  /** Runs one write inside the batch, and returns what to tell its caller after the commit. */
  async function apply(write: QueuedWrite): Promise<() => void> {
    connection.exec("savepoint write");
    try {
      const result = await write.work(writer);
      connection.exec("release write");
      return () => write.resolve(result);
    } catch (error) {
      // A full disk or an I/O error rolls back the whole transaction, and so fails the whole batch.
      if (!connection.inTransaction) throw error;
      connection.exec("rollback to write; release write");
      return () => write.reject(error);
    }
  }

  async function commitBatch(): Promise<void> {
    await new Promise(setImmediate);
    const batch = queue.splice(0);

    try {
      connection.exec("begin immediate");
      const answers: (() => void)[] = [];
      for (const write of batch) answers.push(await apply(write));
      connection.exec("commit");
      for (const answer of answers) answer();
    } catch (error) {
      for (const write of batch) write.reject(error);
      if (connection.inTransaction) connection.exec("rollback");
    }
  }

  return {
    dialect: { name: "sqlite", sequence: "integer primary key autoincrement", float: "real" },
    db: reader,
    read: (work) => reader.transaction().execute(work),
    write: <Result>(_lock: string, work: Work<Result>) =>
      new Promise<Result>((resolve, reject) => {
        if (queue.push({ work, resolve, reject }) === 1) committing = committing.then(commitBatch);
      }),
    // There is one writer, so every lock is already held.
    lockLast: () => Promise.resolve(),
    async close() {
      await committing;
      readConnection.close();
      connection.close();
    },
  };
}
