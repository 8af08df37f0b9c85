// What joins a replica to the others on its database: their rings, one clock, and the version of the schema.
// Rings travel by NOTIFY, which is only a hint. A slow poll finds the events that no ring told of.

import { setTimeout as sleep } from "node:timers/promises";
import { sql } from "kysely";
import pg from "pg";
import { newId } from "../../protocol/ids.ts";
import type { Doorbell } from "./doorbell.ts";
import { listenerName, type Replicas } from "./engine.ts";
import { HeardEvents, type Span } from "./heard-events.ts";
import type { Connections } from "./postgres-connections.ts";
import { inBatches } from "./store.ts";
import type { Database } from "./tables.ts";

const channel = "muster";
const pollMs = 2000;
/** A database that takes longer over the poll is taken to be out of reach. */
const answerMs = 10_000;
const reconnectMs = 250;
/** A payload must be under 8,000 bytes, and no topic or span takes 150. */
const itemsPerNotice = 50;
/** Less than this is noise from the measuring, and following it would make the clock jitter. */
const toleratedSkewMs = 250;

/** A topic that was rung, or the events that were rung for. */
type News = string | Span;

interface Pulse {
  now: number;
  schema: number;
  ends: Record<string, number> | null;
}

const pulseQuery = `select extract(epoch from clock_timestamp()) * 1000 as "now",
  (select max("version") from "migrations") as "schema",
  (select json_object_agg("id", "lastSeq") from "streams") as "ends"`;

export class ReplicaLink implements Replicas {
  eventCount = 0;
  readonly #id = newId("replica");
  readonly #db: Database;
  readonly #connections: Connections;
  readonly #heard = new HeardEvents();
  readonly #leaving = new AbortController();
  readonly #untold = new Set<News>();
  #telling: Promise<void> | undefined;
  #listening: Promise<void> | undefined;
  #skewMs = 0;

  constructor(db: Database, connections: Connections) {
    this.#db = db;
    this.#connections = connections;
  }

  readonly now = (): number => Date.now() + this.#skewMs;

  join(doorbell: Doorbell): Promise<void> {
    return new Promise((onTried) => {
      this.#listening = this.#keepListening(doorbell, onTried);
    });
  }

  tell(topics: Set<string>, span: Span | undefined): void {
    if (!this.#listening || topics.size === 0) return;

    for (const topic of topics) this.#untold.add(topic);
    if (span) {
      this.#heard.add(span);
      this.#untold.add(span);
    }
    this.#telling ??= this.#tellAll();
  }

  async leave(): Promise<void> {
    this.#leaving.abort();
    await Promise.all([this.#listening, this.#telling]);
  }

  /**
   * What is written while one notice is under way shares the next. It is not sent in the write's own transaction,
   * since PostgreSQL commits those that notify one at a time, whatever their project.
   */
  async #tellAll(): Promise<void> {
    while (this.#untold.size > 0) {
      const batches = inBatches([...this.#untold], itemsPerNotice);
      this.#untold.clear();

      const payloads = batches.map((news) => JSON.stringify([this.#id, ...news]));
      const notify = sql`select pg_notify(${channel}, "payload") from unnest(${payloads}::text[]) as "payload"`;
      // The others' polls make up for it.
      await notify.execute(this.#db).catch(() => {});
    }
    this.#telling = undefined;
  }

  #hear(doorbell: Doorbell, payload: string): void {
    try {
      const [from, ...news] = JSON.parse(payload) as News[];
      if (from === this.#id) return;

      for (const item of news) {
        if (typeof item === "string") doorbell.ring(item);
        else this.#heard.add(item);
      }
    } catch {
      // Anybody who can reach the database can notify, and it was not a replica.
    }
  }

  async #keepListening(doorbell: Doorbell, onTried: () => void): Promise<void> {
    const { signal } = this.#leaving;
    let wasListening = true;

    while (!signal.aborted) {
      try {
        await this.#listen(doorbell, () => {
          wasListening = true;
          onTried();
        });
      } catch (error) {
        if (signal.aborted) break;

        if (wasListening) {
          this.#connections.onLost(error as Error);
          // If the database is out of reach from here, waiters find that out and go to another replica.
          void doorbell.ringEverything();
        }
        wasListening = false;
      }
      onTried();
      await sleep(reconnectMs, undefined, { signal }).catch(() => {});
    }
    onTried();
  }

  /** Runs until its connection fails. The poll shares that connection, and so proves that it is alive. */
  async #listen(doorbell: Doorbell, onListening: () => void): Promise<void> {
    const { signal } = this.#leaving;
    const client = new pg.Client({ ...this.#connections.settings, application_name: listenerName });
    const cut = (): void => void client.connection.stream.destroy();
    const broken = new AbortController();
    client.on("error", (error) => broken.abort(error));
    client.on("notification", ({ payload = "" }) => this.#hear(doorbell, payload));
    signal.addEventListener("abort", cut);

    const inTime = <Result>(answer: Promise<Result>): Promise<Result> => {
      const timer = setTimeout(() => {
        cut();
        this.#connections.cutAll();
      }, answerMs);
      return answer.finally(() => clearTimeout(timer));
    };

    try {
      await inTime(client.connect().then(() => client.query(`listen ${channel}`)));

      for (let isAfterGap = true; ; isAfterGap = false) {
        const { ends, isUsable } = await inTime(this.#takePulse(client));
        if (isAfterGap || !isUsable || this.#heard.hasMissed(ends)) {
          this.#heard.skipTo(ends);
          void doorbell.ringEverything();
        }
        onListening();
        await sleep(pollMs, undefined, { signal: broken.signal }).catch(() => broken.signal.throwIfAborted());
      }
    } finally {
      signal.removeEventListener("abort", cut);
      cut();
    }
  }

  async #takePulse(client: pg.Client): Promise<{ ends: Map<string, number>; isUsable: boolean }> {
    const askedAt = Date.now();
    const { now, schema, ends } = (await client.query<Pulse>(pulseQuery)).rows[0] as Pulse;
    const halfTripMs = (Date.now() - askedAt) / 2;

    const skewMs = Math.round(now - askedAt - halfTripMs);
    if (Math.abs(skewMs - this.#skewMs) > toleratedSkewMs + halfTripMs) this.#skewMs = skewMs;
    this.eventCount = Object.values(ends ?? {}).reduce((sum, end) => sum + end, 0);
    return { ends: new Map(Object.entries(ends ?? {})), isUsable: this.#connections.noteSchema(schema) };
  }
}
