import { findRepository } from "../../local/repositories.ts";
import { findRunning, runnerIdOf } from "../../local/services.ts";
import type { PlanView } from "../../protocol/views.ts";
import type { Context } from "../context.ts";
import { currentRepositoryId } from "../find-plan.ts";
import { plain, table } from "../output.ts";
import { planLines, timeTaken } from "../show-plan.ts";

async function listAll({ client, home, out }: Context): Promise<undefined> {
  const { plans } = await client.call("plans.list", { limit: 50 });
  const rows = plans.map(({ id, status, createdAt, repositoryId, title }) => [
    id,
    status,
    `${timeTaken(createdAt, undefined)} ago`,
    plain(findRepository(home, repositoryId)?.checkout ?? repositoryId),
    plain(title),
  ]);
  out.result({ plans }, () => (rows.length > 0 ? table(rows) : ["No plan has run yet."]));
}

async function currentPlanIds({ client }: Context, repositoryId: string): Promise<string[]> {
  const running = await client.call("plans.list", { repositoryId, status: "running" });
  const { plans } = running.plans.length > 0 ? running : await client.call("plans.list", { repositoryId, limit: 1 });
  return plans.map(({ id }) => id).reverse();
}

export default async function status(
  context: Context,
  [named]: string[],
  flags: { all?: boolean },
): Promise<undefined> {
  const { client, home, out } = context;
  const repositoryId = flags.all || named ? undefined : await currentRepositoryId(context);
  if (named === undefined && repositoryId === undefined) return listAll(context);

  const planIds = named === undefined ? await currentPlanIds(context, repositoryId ?? "") : [named];
  const plans: PlanView[] = await Promise.all(planIds.map((planId) => client.call("plans.get", { planId })));

  // The relay notices a dead runner only after half a minute of silence. This machine knows at once.
  for (const plan of plans) {
    if (plan.runnerId === runnerIdOf(home) && !findRunning(home, "runner")) plan.runnerOnline = false;
  }

  out.result({ plans }, () =>
    plans.length === 0
      ? ["No plan has run on this repository. Start one with `muster run`."]
      : plans.flatMap((plan, index) => [...(index > 0 ? [""] : []), ...planLines(plan, out.colors)]),
  );
}
