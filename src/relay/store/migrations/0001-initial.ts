import type { Dialect } from "../migrate.ts";

export function initial({ sequence, float }: Dialect): string[] {
  return [
    `create table "projects" ("id" text primary key, "createdAt" bigint not null)`,

    `create table "streams" ("id" text primary key, "lastSeq" bigint not null)`,

    `create table "events" (
      "stream" text not null, "seq" bigint not null, "type" text not null, "at" bigint not null,
      "actor" text not null, "planId" text, "taskId" text, "agentId" text, "data" text not null,
      primary key ("stream", "seq"))`,
    `create index "eventsByPlan" on "events" ("planId", "seq") where "planId" is not null`,
    `create index "eventsByAgent" on "events" ("agentId", "seq") where "agentId" is not null`,

    `create table "tokens" (
      "id" text primary key, "hash" text not null unique, "name" text not null, "role" text not null,
      "projectId" text references "projects", "holderId" text,
      "createdAt" bigint not null, "revokedAt" bigint)`,
    `create index "tokensByHolder" on "tokens" ("holderId")`,

    `create table "replies" (
      "callerId" text not null, "key" text not null, "fingerprint" text not null, "reply" text not null,
      "createdAt" bigint not null, primary key ("callerId", "key"))`,
    `create index "repliesByAge" on "replies" ("createdAt")`,

    `create table "runners" (
      "id" text primary key, "name" text not null, "slots" integer not null, "generation" integer not null,
      "online" integer not null, "seenAt" bigint not null)`,

    `create table "commands" (
      "seq" ${sequence}, "id" text not null unique, "projectId" text not null references "projects",
      "runnerId" text not null references "runners", "planId" text, "taskId" text, "agentId" text,
      "type" text not null, "input" text not null, "lane" text, "ownerId" text not null,
      "state" text not null, "createdAt" bigint not null)`,
    `create index "commandsByRunner" on "commands" ("runnerId", "state")`,
    `create index "commandsByOwner" on "commands" ("ownerId")`,
    `create index "commandsByPlan" on "commands" ("planId", "state")`,

    `create table "plans" (
      "seq" ${sequence}, "id" text not null unique, "projectId" text not null references "projects",
      "repositoryId" text not null, "runnerId" text not null references "runners", "title" text not null,
      "status" text not null, "config" text not null, "variables" text not null,
      "concurrency" integer not null, "environmentIds" text not null,
      "createdAt" bigint not null, "finishedAt" bigint)`,
    `create index "plansByStatus" on "plans" ("status", "projectId")`,
    `create index "plansByRepository" on "plans" ("repositoryId", "seq")`,

    `create table "tasks" (
      "planId" text not null references "plans" ("id"), "taskId" text not null, "position" integer not null,
      "title" text not null, "provider" text not null, "spec" text not null, "status" text not null,
      "unmetNeeds" integer not null, "agentId" text, "submissionId" text, "inheritFrom" text,
      "feedback" text, "feedbackSent" integer not null, "reminded" integer not null,
      "returns" integer not null, "interruptions" integer not null, "cascaded" integer not null,
      "summary" text, "commit" text, "reason" text, "startedAt" bigint, "finishedAt" bigint,
      primary key ("planId", "taskId"))`,
    `create index "tasksByStatus" on "tasks" ("status", "planId", "unmetNeeds", "position")`,

    `create table "needs" (
      "planId" text not null references "plans" ("id"), "taskId" text not null, "neededId" text not null,
      primary key ("planId", "taskId", "neededId"))`,
    `create index "needsByNeeded" on "needs" ("planId", "neededId", "taskId")`,

    `create table "agents" (
      "id" text primary key, "projectId" text not null references "projects", "name" text not null,
      "kind" text not null, "state" text not null, "provider" text, "planId" text, "taskId" text,
      "sessionId" text, "account" text, "createdAt" bigint not null, unique ("projectId", "name"))`,
    `create index "agentsByPlan" on "agents" ("planId")`,
    `create index "agentsByState" on "agents" ("projectId", "state")`,

    `create table "workspaces" (
      "id" text primary key, "agentId" text not null unique references "agents",
      "runnerId" text not null references "runners", "repositoryId" text not null, "site" text not null,
      "status" text not null, "branch" text, "base" text, "landed" text, "savedRef" text,
      "keptBecause" text)`,

    `create table "turns" (
      "seq" ${sequence}, "id" text not null unique, "projectId" text not null references "projects",
      "planId" text, "taskId" text, "agentId" text not null references "agents", "begunBy" integer,
      "timeoutMs" bigint not null, "clockFrom" bigint not null, "pausedAt" bigint, "stopReason" text,
      "outcome" text, "text" text, "inputTokens" bigint not null, "cachedTokens" bigint not null,
      "outputTokens" bigint not null, "costUsd" ${float} not null, "unpricedTokens" bigint not null,
      "startedAt" bigint not null, "endedAt" bigint)`,
    `create index "turnsByAgent" on "turns" ("agentId", "seq")`,
    `create index "turnsByPlan" on "turns" ("planId")`,
    `create index "turnsRunning" on "turns" ("projectId") where "endedAt" is null`,

    `create table "submissions" (
      "seq" ${sequence}, "id" text not null unique, "projectId" text not null references "projects",
      "planId" text, "taskId" text, "agentId" text not null references "agents",
      "runnerId" text not null references "runners", "repositoryId" text not null, "target" text not null,
      "terms" text not null, "message" text not null, "status" text not null,
      "commit" text, "candidate" text, "base" text, "conflictedPaths" text not null, "reason" text,
      "createdAt" bigint not null)`,
    `create index "submissionsByQueue" on "submissions" ("repositoryId", "target", "status", "seq")`,
    `create index "submissionsByAgent" on "submissions" ("agentId", "seq")`,

    `create table "requests" (
      "seq" ${sequence}, "id" text not null unique, "projectId" text not null references "projects",
      "repositoryId" text not null, "planId" text, "taskId" text, "agentId" text, "turnId" text,
      "kind" text not null, "status" text not null, "title" text not null, "detail" text not null,
      "rules" text not null, "message" text, "timeoutMs" bigint, "createdAt" bigint not null)`,
    `create index "requestsByStatus" on "requests" ("status", "projectId", "agentId")`,

    `create table "rules" (
      "id" text primary key, "projectId" text not null references "projects", "repositoryId" text not null,
      "rule" text not null, "decision" text not null)`,
    `create index "rulesByRepository" on "rules" ("projectId", "repositoryId")`,

    `create table "logChunks" (
      "seq" ${sequence}, "id" text not null unique, "planId" text, "taskId" text, "agentId" text,
      "headline" text, "entries" text not null)`,
    `create index "logChunksByPlan" on "logChunks" ("planId", "seq")`,
    `create index "logChunksByTask" on "logChunks" ("planId", "taskId", "seq")`,
  ];
}
