import type { Dialect } from "../migrate.ts";

export function artifacts({ name, sequence }: Dialect): string[] {
  return [
    `create table "contents" (
      "id" text primary key, "state" text not null, "sha256" text unique, "touchedAt" bigint not null)`,
    `create index "contentsUnfinished" on "contents" ("state")`,

    `create table "contentChunks" (
      "contentId" text not null references "contents" ("id"), "position" integer not null,
      "bytes" ${name === "sqlite" ? "blob" : "bytea"} not null, primary key ("contentId", "position"))`,

    `create table "artifacts" (
      "seq" ${sequence}, "id" text not null unique, "projectId" text not null references "projects",
      "sha256" text not null references "contents" ("sha256"), "size" bigint not null, "name" text not null,
      "mediaType" text not null, "kind" text not null, "sensitivity" text not null,
      "ownerId" text not null, "owner" text not null, "uploadedAt" bigint not null)`,
    `create index "artifactsByProject" on "artifacts" ("projectId", "seq")`,
    `create index "artifactsByContent" on "artifacts" ("sha256")`,

    `create table "artifactLinks" (
      "artifactId" text not null references "artifacts" ("id"), "place" text not null, "role" text not null,
      "projectId" text not null, "messageSeq" bigint, "planId" text, "taskId" text,
      primary key ("artifactId", "place", "role"),
      foreign key ("projectId", "messageSeq") references "messages" ("projectId", "seq") on delete cascade)`,
    `create index "artifactLinksByMessage" on "artifactLinks" ("projectId", "messageSeq")`,
    `create index "artifactLinksByTask" on "artifactLinks" ("planId", "taskId")`,

    // A copy of what never changes, so that showing a message takes no second query.
    `alter table "messages" add column "attachments" text`,
  ];
}
