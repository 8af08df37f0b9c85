import type { Dialect } from "../migrate.ts";

/** The relay fills this index in batches. FTS5 writes a segment at every savepoint, which would slow each send. */
const sqliteSearch = [
  `create virtual table "messageWords" using fts5(
    "body", content='', contentless_delete=1, tokenize='porter unicode61')`,
  `create table "searchProgress" ("position" bigint not null)`,
  `insert into "searchProgress" values (0)`,
];

/** As on SQLite, words are stemmed, none is too common to find, and punctuation parts them. */
const postgresSearch = [
  `create text search dictionary "muster_stem" (template = snowball, language = english)`,
  `create text search configuration "muster" (copy = simple)`,
  `alter text search configuration "muster" alter mapping for asciiword, word with "muster_stem"`,
  `create function "muster_words"(body text) returns tsvector language sql immutable parallel safe
    return to_tsvector('muster'::regconfig, regexp_replace(left(body, 300000), '[[:punct:]]+', ' ', 'g'))`,
  `create index "messagesByWords" on "messages" using gin ("muster_words"("body"))`,
];

export function mail({ name, sequence }: Dialect): string[] {
  const agentColumns = [
    `"tags" text not null default '[]'`,
    `"team" text`,
    `"about" text`,
    `"seenAt" bigint`,
    `"doorbell" integer not null default 0`,
    `"chainDepth" integer not null default 0`,
    `"chainAt" bigint not null default 0`,
    `"awaiting" text not null default '[]'`,
    `"waitingSince" bigint`,
  ];

  return [
    ...agentColumns.map((column) => `alter table "agents" add column ${column}`),
    `create index "agentsWaiting" on "agents" ("waitingSince") where "waitingSince" is not null`,
    `create index "agentsPresent" on "agents" ("seenAt") where "seenAt" is not null`,

    `create table "messages" (
      "position" ${sequence}, "projectId" text not null, "seq" bigint not null, "conversation" text not null,
      "sender" text not null, "addressee" text not null, "body" text not null, "thread" bigint,
      "reactions" text, "createdAt" bigint not null, unique ("projectId", "seq"))`,
    `create index "messagesByConversation" on "messages" ("projectId", "conversation", "seq")`,
    `create index "messagesByThread" on "messages" ("projectId", "thread", "seq") where "thread" is not null`,

    // Not "without rowid": SQLite would then pass over deliveriesWaiting, and read through all acknowledged mail.
    `create table "deliveries" (
      "projectId" text not null, "recipient" text not null, "seq" bigint not null, "sender" text not null,
      "state" text not null, "urgency" text not null, "depth" integer not null, "reason" text,
      primary key ("projectId", "recipient", "seq"))`,
    `create index "deliveriesByMessage" on "deliveries" ("projectId", "seq")`,
    `create index "deliveriesWaiting" on "deliveries" ("projectId", "recipient", "seq")
      where "state" in ('queued', 'presented')`,
    `create index "deliveriesHeld" on "deliveries" ("projectId", "sender") where "state" = 'held'`,

    `create table "channels" (
      "projectId" text not null references "projects", "name" text not null, "topic" text not null,
      "createdBy" text not null, "archived" integer not null, primary key ("projectId", "name"))`,
    `insert into "channels" select "id", 'general', '', 'muster', 0 from "projects"`,

    `create table "members" (
      "projectId" text not null, "channel" text not null, "name" text not null,
      primary key ("projectId", "channel", "name"), foreign key ("projectId", "channel") references "channels")`,

    ...(name === "sqlite" ? sqliteSearch : postgresSearch),
  ];
}
