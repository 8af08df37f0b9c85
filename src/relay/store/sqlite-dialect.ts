// Kysely over better-sqlite3, without three costs that each exceed that of running a short query.

import type Sqlite from "better-sqlite3";
import {
  Kysely,
  type LimitNode,
  type QueryCompiler,
  SqliteDialect,
  SqliteQueryCompiler,
  type SqliteStatement,
} from "kysely";
import { LRUCache } from "lru-cache";
import { addShortcut } from "./precompiled.ts";
import type { Database } from "./tables.ts";

/** SQLite plans a statement again at every run if its limit is a bare parameter. */
class PlanOnceCompiler extends SqliteQueryCompiler {
  protected override visitLimit(node: LimitNode): void {
    super.visitLimit(node);
    this.append(" + 0");
  }
}

class PlanOnceDialect extends SqliteDialect {
  override createQueryCompiler(): QueryCompiler {
    return new PlanOnceCompiler();
  }
}

/** Naming the columns here takes half as long as having the native module do it. */
function prepare(connection: Sqlite.Database, text: string): SqliteStatement {
  const statement = connection.prepare<unknown[], unknown[]>(text);
  if (!statement.reader) return statement;

  const names = statement
    .raw()
    .columns()
    .map(({ name }) => name);
  const blank = Object.fromEntries(names.map((name) => [name, null]));

  function toRow(values: unknown[]): object {
    const row: Record<string, unknown> = { ...blank };
    for (let index = 0; index < names.length; index += 1) row[names[index] as string] = values[index];
    return row;
  }

  return {
    reader: true,
    all: (parameters) => statement.all(parameters).map(toRow),
    run: (parameters) => statement.run(parameters),
    *iterate(parameters) {
      for (const values of statement.iterate(parameters)) yield toRow(values);
    },
  };
}

export function withKysely(connection: Sqlite.Database): Database {
  // Kysely would prepare every statement afresh.
  const statements = new LRUCache<string, SqliteStatement>({
    max: 500,
    memoMethod: (text) => prepare(connection, text),
  });
  const database = { prepare: (text: string) => statements.memo(text), close: () => connection.close() };
  const kysely: Database = new Kysely({ dialect: new PlanOnceDialect({ database }) });

  addShortcut(kysely, (db, text, parameters) => {
    // Somebody else's snapshot is open on the connection.
    if (connection.readonly && connection.inTransaction && !db.isTransaction) return undefined;

    const statement = statements.memo(text);
    if (statement.reader) return statement.all(parameters);
    statement.run(parameters);
    return [];
  });
  return kysely;
}
