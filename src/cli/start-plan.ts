// Checks everything that can be checked, and only then starts the services and the plan.

import { rideOut } from "../client/ride-out.ts";
import type { Checkout } from "../local/checkout.ts";
import { type Route, withPlanBranch } from "../local/destination.ts";
import { forgetEnvironment, saveEnvironment } from "../local/environment.ts";
import { hooksFor } from "../local/extensions/hooks.ts";
import { nulSeparated } from "../local/git.ts";
import type { ConfigFlags } from "../local/pin-config.ts";
import { introduceOthers, otherRoutes, preparePlan, tasksIn } from "../local/prepare-plan.ts";
import { repositoryIdOf } from "../local/repositories.ts";
import { runnerIdOf } from "../local/services.ts";
import type { YamlFile } from "../local/yaml-file.ts";
import { hasCode } from "../protocol/errors.ts";
import { newId } from "../protocol/ids.ts";
import type { PlanFile } from "../protocol/plan-file.ts";
import { describeTarget } from "../protocol/plan-repositories.ts";
import { referencesIn } from "../protocol/repositories.ts";
import type { PlanChoices } from "../protocol/schedules.ts";
import { count, listSome } from "../protocol/text.ts";
import { addClone } from "./clones/add-clone.ts";
import { destinationOf, sendCommits } from "./clones/send-commits.ts";
import type { Context } from "./context.ts";
import { lookAtPlan } from "./look-at-plan.ts";
import { plain } from "./output.ts";
import { providersElsewhere } from "./providers-elsewhere.ts";
import { parseInputs } from "./read-plan.ts";
import { type SandboxFlags, sandboxOfFlags } from "./sandbox-flags.ts";
import { startServices } from "./services.ts";
import { describeGate } from "./show-plan.ts";

export interface PlanFlags extends ConfigFlags, SandboxFlags {
  provider?: string | undefined;
  profile?: string;
  model?: string;
  approvalMode?: string;
  concurrency?: string;
  runsOn?: string[];
  budget?: string[];
  until?: string;
  reserve?: string;
  input?: string[];
  pr?: boolean;
}

const outageMs = 60_000;

export function choicesOf(flags: PlanFlags): PlanChoices {
  const { target, gate, pr, profile, provider, model, approvalMode, concurrency, until, reserve, input } = flags;
  return {
    target,
    gate,
    pr,
    profile,
    provider,
    model,
    approvalMode,
    sandbox: sandboxOfFlags(flags),
    concurrency,
    runsOn: flags.runsOn?.flatMap((typed) => typed.split(",")),
    budget: flags.budget?.join(", "),
    until,
    reserve,
    inputs: parseInputs(input),
  };
}

/** Saves this shell's environment for a call that hands it to a plan. */
export async function withSavedEnvironment<Result>(
  { home }: Context,
  checkout: string,
  call: (environmentId: string, idempotencyKey: string) => Promise<Result>,
): Promise<Result> {
  const environmentId = saveEnvironment(home, checkout);
  const idempotencyKey = newId("call");

  try {
    return await rideOut(async () => call(environmentId, idempotencyKey), {
      onOutage(error, awayMs) {
        if (awayMs > outageMs) throw error;
      },
    });
  } catch (error) {
    // Without an answer the plan may have been stored all the same, and would need it.
    if (!hasCode(error, "unreachable")) forgetEnvironment(home, environmentId);
    throw error;
  }
}

async function uncommittedPaths({ git }: Checkout): Promise<string[]> {
  const status = await git.run(["status", "--porcelain", "-z", "--no-renames", "--untracked-files=no"]);
  return nulSeparated(status)
    .map((entry) => entry.slice(3))
    .filter((path) => !/^muster\.ya?ml$/.test(path));
}

function withPlanBranches<Result>(
  [first, ...rest]: { checkout: Checkout; route: Route }[],
  create: () => Promise<Result>,
): Promise<Result> {
  return first ? withPlanBranch(first.checkout.git, first.route, () => withPlanBranches(rest, create)) : create();
}

/** Returns the plan's id. */
export async function startPlan(
  context: Context,
  checkout: Checkout,
  file: YamlFile<PlanFile>,
  flags: PlanFlags,
): Promise<string> {
  const { home, out } = context;
  const elsewhere = await providersElsewhere(context);
  const prepared = await preparePlan(home, checkout, file, { ...choicesOf(flags), elsewhere });
  const { plan, inputs, route, picked } = prepared;
  const { config } = route;
  const routes = [{ checkout, route }, ...otherRoutes(prepared)];

  // A mistake in a file of hooks would stop every task.
  hooksFor({ home, checkout: checkout.git.cwd });
  await startServices(context);
  const atHome: typeof routes = [];
  for (const each of routes) {
    const clone = await addClone(context, each.checkout);
    if (clone.isHome) atHome.push(each);
    else await sendCommits(context, clone, destinationOf(each.route), tasksIn(prepared, checkout, each.checkout));
  }

  const repositoryId = repositoryIdOf(home, checkout.location);
  const repositories = await introduceOthers(home, prepared);
  const newPlan = { id: route.cut?.planId, repositoryId, runnerId: runnerIdOf(home), repositories, plan, inputs };
  const { id } = await withPlanBranches(atHome, () =>
    withSavedEnvironment(context, checkout.git.cwd, (environmentId, idempotencyKey) =>
      context.client.call("plans.create", { ...newPlan, environmentId, config }, { idempotencyKey }),
    ),
  );

  const { bold, dim, yellow } = out.colors;
  const namesOthers = referencesIn(plan.tasks).length > 0;
  const view = namesOthers ? await lookAtPlan(context, id) : undefined;
  const shown = namesOthers && !view ? [] : (view?.repositories ?? [{ ...config, repositoryId }]);
  for (const repository of shown) {
    const tasks =
      view?.tasks.filter((task) => (task.repositoryId ?? repositoryId) === repository.repositoryId) ?? plan.tasks;
    const gate = describeGate(repository.gate, out.colors);
    if (tasks.length > 0)
      out.progress(`${bold(id)}: ${count(tasks.length, "task")} for ${plain(describeTarget(repository))}, ${gate}`);
  }
  if (picked) out.progress(dim(`Using ${picked}, which is installed. --provider picks another.`));

  for (const each of routes) {
    const where = each.checkout === checkout ? "" : ` in ${each.checkout.git.cwd}`;
    const uncommitted = await uncommittedPaths(each.checkout);
    if (each.route.warning) out.progress(yellow(plain(each.route.warning)));
    if (uncommitted.length > 0) {
      out.progress(
        yellow(plain(`Tasks will not see your uncommitted changes to ${listSome(uncommitted, 5)}${where}.`)),
      );
    }
  }
  return id;
}
