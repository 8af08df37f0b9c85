import Sqlite from "better-sqlite3";
import { hasCode } from "../protocol/errors.ts";

/** A connection that is garbage-collected lets go of its lock. */
const held = new Set<Sqlite.Database>();

/**
 * Takes a lock that the system releases when this process ends, however it ends, so it is never stale.
 * Node has no file lock of its own, so an empty SQLite file lends one.
 * Returns the function that releases it, or undefined if another process still holds it after `waitMs`.
 */
export function lockFile(file: string, waitMs: number): (() => void) | undefined {
  const connection = new Sqlite(file, { timeout: waitMs });

  try {
    connection.pragma("journal_mode = MEMORY");
    connection.exec("begin exclusive");
  } catch (error) {
    connection.close();
    if (hasCode(error, "SQLITE_BUSY")) return undefined;
    throw error;
  }

  held.add(connection);
  return () => {
    held.delete(connection);
    connection.close();
  };
}
