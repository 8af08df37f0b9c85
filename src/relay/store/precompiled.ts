// Kysely takes longer to build and compile a short query than SQLite takes to run it. The queries that every call or
// every message makes are therefore built once.

import type { Compilable, CompiledQuery, Insertable } from "kysely";
import type { Database, Tables } from "./tables.ts";

/** Stands for a value while a query is built. */
class Slot {
  readonly name: string;

  constructor(name: string) {
    this.name = name;
  }
}

/** Runs a query at once, or returns undefined if it has to wait its turn. */
type Shortcut = (db: Database, text: string, parameters: unknown[]) => unknown[] | undefined;

const shortcuts = new WeakMap<object, Shortcut>();

/** A driver that does not wait on anything can spare these queries Kysely's layers of promises. */
export function addShortcut(db: Database, shortcut: Shortcut): void {
  shortcuts.set(db.getExecutor().adapter, shortcut);
}

const slots = new Proxy({}, { get: (_target, name: string) => new Slot(name) });

/**
 * `build` runs once for each database, with stand-ins for the values. It may only hand them to Kysely, one by one:
 * it cannot spread them, compute with them or branch on them.
 */
export function precompiled<Values extends object, Row>(
  build: (db: Database, values: Values) => Compilable<Row>,
): (db: Database, values: Values) => Promise<Row[]> {
  // A database shares its adapter with its transactions.
  const byAdapter = new WeakMap<object, CompiledQuery<Row>>();

  return async (db, values) => {
    const { adapter } = db.getExecutor();
    let compiled = byAdapter.get(adapter);
    if (!compiled) {
      compiled = build(db, slots as Values).compile();
      byAdapter.set(adapter, compiled);
    }

    const parameters = compiled.parameters.map((value) =>
      value instanceof Slot ? values[value.name as keyof Values] : value,
    );
    const rows = shortcuts.get(adapter)?.(db, compiled.sql, parameters) as Row[] | undefined;
    return rows ?? (await db.executeQuery<Row>({ ...compiled, parameters })).rows;
  };
}

/** An insert that is precompiled for the usual case of one row, once for each set of columns. */
export function precompiledInsert<Table extends keyof Tables>(
  table: Table,
): (db: Database, rows: Insertable<Tables[Table]>[]) => Promise<unknown> {
  type Row = Insertable<Tables[Table]>;
  const byColumns = new Map<string, (db: Database, row: Row) => Promise<unknown>>();

  return (db, rows) => {
    const [row] = rows;
    if (!row || rows.length > 1) return db.insertInto(table).values(rows).execute();

    const columns = Object.keys(row);
    const key = columns.join();
    let insert = byColumns.get(key);
    if (!insert) {
      const standIns = Object.fromEntries(columns.map((column) => [column, new Slot(column)]));
      insert = precompiled<Row, unknown>((builder) => builder.insertInto(table).values(standIns as Row));
      byColumns.set(key, insert);
    }
    return insert(db, row);
  };
}
