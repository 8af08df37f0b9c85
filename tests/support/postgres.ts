// Databases on the private server that postgres-setup.ts starts.
import { randomUUID } from "node:crypto";
import pg from "pg";
import { describe, inject, it } from "vitest";

/** The URL of a new, empty database. It goes away with the server when the run ends. */
export async function createDatabase(): Promise<string> {
  const { url, missing } = inject("postgres");
  if (missing) {
    throw new Error(missing);
  }

  const name = `test_${randomUUID().replaceAll("-", "")}`;
  const client = new pg.Client(url);
  await client.connect();
  try {
    await client.query(`create database ${name}`);
  } finally {
    await client.end();
  }
  return new URL(`/${name}`, url).href;
}

/** A suite that needs PostgreSQL. Without it the suite is skipped by name, or fails under `CI=true`. */
export function describeWithPostgres(name: string, body: () => void) {
  const { missing } = inject("postgres");

  if (!missing) {
    describe(name, body);
  } else if (process.env.CI === "true") {
    it(name, () => {
      throw new Error(missing);
    });
  } else {
    describe.skip(name, body);
  }
}
