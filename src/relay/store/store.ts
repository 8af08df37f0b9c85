// The one way to write: rows and events change in one transaction, and bells ring after it commits.

import type { EventData, EventType } from "../../protocol/events.ts";
import type { RelaySettings } from "../../protocol/settings.ts";
import type { JobRun } from "../job-runs.ts";
import { Tally } from "../metrics/index.ts";
import type { Notifier } from "../notices/index.ts";
import type { Doorbell } from "./doorbell.ts";
import type { Engine } from "./engine.ts";
import type { Span } from "./heard-events.ts";
import { precompiledInsert } from "./precompiled.ts";
import { type Enclosure, RecentWrites, type Written } from "./recent-writes.ts";
import { type Database, type EventRow, type Subject, toJson } from "./tables.ts";
import { WriteRate } from "./write-rate.ts";

/** The stream and lock of what projects share. No project can have this name. */
export const systemStream = "*system";

/** The bell for what concerns one agent, or the person. */
export function topicOf(projectId: string, agentId: string | null): string {
  return agentId ?? `person:${projectId}`;
}

/** The bell that has a token's waiting calls and open streams check that it still holds. */
export function tokenTopic(tokenId: string): string {
  return `token:${tokenId}`;
}

export interface Transaction {
  readonly db: Database;
  readonly projectId: string;
  readonly now: number;
  /** See `Store.awakeSince`. */
  readonly awakeSince: number;
  readonly settings: RelaySettings;
  /** See `Caller.personId`. */
  readonly personId?: string;
  /** The cursor that the next event will get. */
  nextCursor(): Promise<number>;
  /** Appends an event. Its reaction runs later in this same transaction. An enclosure goes to `RecentWrites`. */
  emit<Type extends EventType>(type: Type, about: Partial<Subject>, data: EventData<Type>, enclosure?: Enclosure): void;
  /** Runs once the reactions have, and only once for each key. */
  afterReactions(key: string, work: () => Promise<void>): void;
  ring(topic: string): void;
  lockLast(lock: string): Promise<void>;
}

export type Happened<Type extends EventType> = Subject & EventData<Type>;

export type Reactions = {
  [Type in EventType]?: (tx: Transaction, event: Happened<Type>) => Promise<void>;
};

export interface WriteScope {
  /** A project, or the system stream. */
  projectId: string;
  actor: string;
  /** For writes that append no events, such as logs: a lock to take instead of the project's. */
  lock?: string | undefined;
}

interface NewEvent extends Subject {
  type: EventType;
  data: object;
  enclosure: Enclosure | undefined;
}

export class Store {
  readonly doorbell: Doorbell;
  readonly jobRuns: JobRun[] = [];
  readonly tally = new Tally();
  /** The relay finishes the calls that are under way, and takes no more. */
  isStopping = false;
  readonly recent = new RecentWrites();
  readonly engine: Engine;
  readonly now: () => number;
  /** When this relay started, or last came back from an outage or a sleep. No period counts from before it. */
  awakeSince: number;
  readonly settings: RelaySettings;
  readonly notifier: Notifier;
  readonly writeRate: WriteRate;
  /** An event is answered by each domain in turn. */
  readonly #reactions: Reactions[];
  #ownEvents = 0;

  constructor(
    engine: Engine,
    reactions: Reactions[],
    settings: RelaySettings,
    now: () => number,
    notifier: Notifier,
    doorbell: Doorbell,
  ) {
    this.doorbell = doorbell;
    this.notifier = notifier;
    this.settings = settings;
    this.writeRate = new WriteRate(settings.writesPerSecond, now);
    this.engine = engine;
    this.#reactions = reactions;
    this.now = now;
    this.awakeSince = now();
  }

  /** It changes with every event in any project: at once for this relay's, and at the next poll for a replica's. */
  get eventMark(): number {
    return this.#ownEvents + (this.engine.replicas?.eventCount ?? 0);
  }

  async write<Result>(scope: WriteScope, work: (tx: Transaction) => Promise<Result>): Promise<Result> {
    const topics = new Set<string>();
    let written: Written[] = [];
    let span: Span | undefined;

    const result = await this.engine.write(scope.lock ?? scope.projectId, async (db, ends) => {
      const events: NewEvent[] = [];
      const deferred = new Map<string, () => Promise<void>>();
      // Whoever appends to a stream holds its lock, so its end cannot move during a write.
      let lastSeq: number | Promise<number> | undefined;
      const endOfStream = (): number | Promise<number> => (lastSeq ??= ends.of(scope.projectId));
      const tx: Transaction = {
        db,
        projectId: scope.projectId,
        now: this.now(),
        awakeSince: this.awakeSince,
        settings: this.settings,
        nextCursor: async () => (await endOfStream()) + events.length + 1,
        emit(type, { planId = null, taskId = null, agentId = null }, data, enclosure) {
          events.push({ type, planId, taskId, agentId, data, enclosure });
          topics.add(scope.projectId);
          if (agentId !== null) topics.add(topicOf(scope.projectId, agentId));
        },
        afterReactions: (key, later) => deferred.set(key, later),
        ring: (topic) => topics.add(topic),
        lockLast: (lock) => this.engine.lockLast(db, lock),
      };

      const result = await work(tx);
      await this.#react(tx, events, deferred);
      if (events.length === 0) return result;

      const after = await endOfStream();
      written = await appendEvents(tx, scope.actor, events, after);
      span = [scope.projectId, after, after + events.length];
      ends.move(scope.projectId, after + events.length);
      return result;
    });

    this.#ownEvents += written.length;
    this.recent.add(written);
    this.engine.replicas?.tell(topics, span);
    let wokeAny = false;
    for (const topic of topics) wokeAny = this.doorbell.ring(topic) || wokeAny;
    // The writer knows what it wrote, so those who wait for it are answered first.
    if (wokeAny) await new Promise(process.nextTick);
    return result;
  }

  /** Reactions and deferred work may each add more of both. This runs until there is none. */
  async #react(tx: Transaction, events: NewEvent[], deferred: Map<string, () => Promise<void>>): Promise<void> {
    let reacted = 0;

    for (;;) {
      const event = events[reacted];
      if (event) {
        reacted += 1;
        const { type, planId, taskId, agentId, data } = event;
        for (const reactions of this.#reactions) {
          const react = reactions[type];
          if (react) await react(tx, { planId, taskId, agentId, ...data } as never);
        }
        continue;
      }

      const [next] = deferred;
      if (!next) return;
      const [key, work] = next;
      deferred.delete(key);
      await work();
    }
  }
}

/** Both engines limit the parameters of one statement. */
export function inBatches<Row>(rows: Row[], size = 500): Row[][] {
  if (rows.length > 0 && rows.length <= size) return [rows];

  const starts = Array.from({ length: Math.ceil(rows.length / size) }, (_, index) => index * size);
  return starts.map((start) => rows.slice(start, start + size));
}

const insertEvents = precompiledInsert<"events", EventRow>("events");

async function appendEvents(tx: Transaction, actor: string, events: NewEvent[], after: number): Promise<Written[]> {
  const rows = events.map(({ type, planId, taskId, agentId, data }, index) => ({
    stream: tx.projectId,
    seq: after + index + 1,
    type,
    at: tx.now,
    actor,
    planId,
    taskId,
    agentId,
    data: toJson<unknown>(data),
  }));

  for (const batch of inBatches(rows)) await insertEvents(tx.db, batch);
  return rows.map((row, index) => ({ row, enclosure: events[index]?.enclosure }));
}
