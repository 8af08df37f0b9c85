// The hooks around the making of an agent's workspace, which comes before anything is spent on it.

import { LRUCache } from "lru-cache";
import { trustWarning } from "../../local/extensions/trust.ts";
import type { CommandInput, CommandResult } from "../../protocol/commands.ts";
import { type Job, openRepository, type Repository } from "../job.ts";
import { tellPerson } from "../tell-person.ts";
import { personsCheckout } from "../workspaces/place.ts";
import { placeOfTurn } from "../workspaces/shared.ts";
import { runHooks } from "./run-hooks.ts";

type Created = CommandResult<"workspace.create">;

/** A plan's agents share an environment, and one look is enough for all of them. */
const plansLookedAt = new LRUCache<string, true>({ max: 1000 });

async function warnOfUntrusted(job: Job, repository: Repository, environmentId: string | null): Promise<void> {
  const plan = `${repository.checkout} ${environmentId ?? job.command.id}`;
  if (repository.isMirror || plansLookedAt.has(plan)) return;

  plansLookedAt.set(plan, true);
  const warning = await trustWarning(job.home, personsCheckout(repository));
  if (warning) await tellPerson(job, warning);
}

export async function withSpawnHooks(
  job: Job,
  { site, workspaceId, name, spawn, moved }: CommandInput<"workspace.create">,
  create: () => Promise<Created>,
): Promise<Created> {
  if (!spawn || moved) return create();

  const repository = openRepository(job.home, site);
  await warnOfUntrusted(job, repository, site.environmentId);

  const facts = { agent: name, ...spawn, target: site.target, checkout: personsCheckout(repository) };
  const refusal = await runHooks(job, repository, "beforeSpawn", { facts });
  if (refusal !== undefined) return { outcome: "failed", reason: refusal, output: "" };

  const result = await create();
  if (result.outcome !== "created") return result;

  const made = { branch: result.branch, workspace: placeOfTurn(job.home, workspaceId).path };
  await runHooks(job, repository, "afterSpawn", { facts: { ...facts, ...made } });
  return result;
}
