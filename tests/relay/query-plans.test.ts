// A plan that scans gives the right answer, so no other test can notice one.
import { sql } from "kysely";
import { expect, it, onTestFinished } from "vitest";
import { inboxOf } from "../../src/relay/mail/index.ts";
import { migrate } from "../../src/relay/store/migrate.ts";
import { openSqlite } from "../../src/relay/store/sqlite.ts";
import { sqlite } from "./support/stores.ts";

it("reads an inbox on SQLite without going through acknowledged mail", async () => {
  const engine = openSqlite((await sqlite()).database.sqliteFile);
  onTestFinished(() => engine.close());
  await migrate(engine);

  const inbox = inboxOf(engine.db, "default", "reader").selectAll().limit(50);
  const steps = await inbox.explain(undefined, sql`query plan`);

  expect(steps.map(({ detail }) => detail)).toEqual([expect.stringContaining("INDEX deliveriesWaiting")]);
});
