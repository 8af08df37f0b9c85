export function claims(): string[] {
  return [
    `alter table "tasks" add column "touches" text`,

    `create table "claims" (
      "agentId" text not null references "agents", "path" text not null, "projectId" text not null,
      "repositoryId" text not null, "shared" integer not null, "renewedAt" bigint not null,
      primary key ("agentId", "path"))`,

    `create table "forecasts" ("oneId" text not null, "otherId" text not null, primary key ("oneId", "otherId"))`,
  ];
}
