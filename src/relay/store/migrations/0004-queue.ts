import type { Dialect } from "../migrate.ts";

export function queue({ float }: Dialect): string[] {
  const submissionColumns = [
    `"since" text`,
    `"paths" text`,
    `"rank" bigint not null default 0`,
    `"review" text not null default '{"reviewers":[],"reasons":[]}'`,
    `"heldFor" text`,
    `"judgeAnyway" integer not null default 0`,
  ];

  return [
    ...submissionColumns.map((column) => `alter table "submissions" add column ${column}`),
    `create index "submissionsByTask" on "submissions" ("planId", "taskId", "seq")`,
    `alter table "requests" add column "commit" text`,
    `alter table "tasks" add column "steward" text`,

    `create table "queues" (
      "id" text primary key, "projectId" text not null references "projects", "repositoryId" text not null,
      "target" text not null, "paused" integer not null, "batch" text, "busyWith" integer, "redTree" text,
      "judged" ${float} not null, "failures" ${float} not null, unique ("projectId", "repositoryId", "target"))`,

    `create table "greenTrees" (
      "projectId" text not null, "checks" text not null, "tree" text not null, "at" bigint not null,
      primary key ("projectId", "checks", "tree"))`,

    `create table "reviews" (
      "projectId" text not null, "repositoryId" text not null, "commit" text not null,
      "approved" integer not null, "at" bigint not null, primary key ("projectId", "repositoryId", "commit"))`,
  ];
}
