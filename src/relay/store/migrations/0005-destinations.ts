export function destinations(): string[] {
  return [
    `create table "planPullRequests" (
      "planId" text primary key references "plans" ("id"), "isDue" integer not null, "url" text, "failure" text)`,

    `create table "pullRequests" (
      "planId" text not null references "plans" ("id"), "taskId" text not null, "number" integer not null,
      "url" text not null, "submissionId" text not null, "head" text not null, "generation" integer not null,
      "closed" integer not null, "seen" text not null, primary key ("planId", "taskId"))`,
  ];
}
