// The two stores that relay tests run on.
import { copyFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import pg from "pg";
import { describe, inject, onTestFinished } from "vitest";
import { isFullRun } from "../../support/full-run.ts";
import { createDatabase, describeWithPostgres } from "../../support/postgres.ts";

/** A new, empty store: where it is, and a way into it that goes around the relay. */
export async function sqlite({ migrated = false } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "muster-relay-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const sqliteFile = join(folder, "relay.db");
  if (migrated) copyFileSync(inject("migratedSqlite"), sqliteFile);

  async function query(text) {
    const connection = new Sqlite(sqliteFile);
    try {
      const statement = connection.prepare(text);
      return statement.reader ? statement.all() : statement.run();
    } finally {
      connection.close();
    }
  }
  const listTables = "select name from sqlite_master where type = 'table'";
  return { database: { sqliteFile }, query, dump: () => dump(query, listTables) };
}

export async function postgres({ migrated = false } = {}) {
  const postgresUrl = await createDatabase({ migrated });

  async function query(text) {
    const client = new pg.Client(postgresUrl);
    await client.connect();
    try {
      return (await client.query(text)).rows;
    } finally {
      await client.end();
    }
  }
  const listTables = "select tablename as name from pg_tables where schemaname = 'public'";
  return { database: { postgresUrl }, query, dump: () => dump(query, listTables) };
}

const dialects = {
  sqlite: { name: "sqlite", sequence: "integer primary key autoincrement", float: "real" },
  postgres: {
    name: "postgres",
    sequence: "bigint generated always as identity primary key",
    float: "double precision",
  },
};

/** For running migrations by hand. */
export function dialectOf({ database }) {
  return "sqliteFile" in database ? dialects.sqlite : dialects.postgres;
}

/** Every row of every table, as one text. */
async function dump(query, listTables) {
  const rows = [];
  for (const { name } of await query(listTables)) rows.push(await query(`select * from "${name}"`));
  return JSON.stringify(rows);
}

function describeOnSqlite(name, body) {
  describe(`${name} on SQLite`, () => body((options) => sqlite({ migrated: true, ...options })));
}

export function describeOnBothStores(name, body) {
  describeOnSqlite(name, body);
  describeWithPostgres(`${name} on PostgreSQL`, () => body((options) => postgres({ migrated: true, ...options })));
}

/**
 * For rules over queries that other suites run on both engines. A test costs four times as much on PostgreSQL, so these
 * run there only in `npm run test:all`.
 */
export function describeOnEitherStore(name, body) {
  if (isFullRun) describeOnBothStores(name, body);
  else describeOnSqlite(name, body);
}
