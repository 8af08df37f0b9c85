// `muster run --lead`: one goal, and a lead that plans the tasks.

import type { Checkout } from "../local/checkout.ts";
import { withOrigin } from "../local/origin.ts";
import { readSpendingLimits } from "../local/spending-limits.ts";
import { MusterError } from "../protocol/errors.ts";
import { operations } from "../protocol/operations/index.ts";
import { parseInput } from "../protocol/problems.ts";
import { callOnce } from "./call-once.ts";
import { addClone } from "./clones/add-clone.ts";
import type { Context } from "./context.ts";
import { lookAtPlan } from "./look-at-plan.ts";
import { plain } from "./output.ts";
import { sandboxOfFlags } from "./sandbox-flags.ts";
import { startServices } from "./services.ts";
import { describeGate } from "./show-plan.ts";
import type { PlanFlags } from "./start-plan.ts";
import { lacksQuotes } from "./stray-arguments.ts";

export interface LeadFlags extends PlanFlags {
  lead?: string;
  yes?: boolean;
}

/** The lead chooses each task's prompt, and the plan does not exist yet. */
const unusable = ["input", "pr", "from", "issues", "dryRun", "context", "requireContext"];

/** Returns the plan's id. */
export async function leadGoal(
  context: Context,
  checkout: Checkout,
  args: string[],
  flags: LeadFlags,
): Promise<string> {
  const given = Object.entries(flags).find(([flag, value]) => unusable.includes(flag) && value !== undefined)?.[0];
  if (given) {
    throw new MusterError(
      "invalid_input",
      `--${given.replace(/[A-Z]/, (capital) => `-${capital.toLowerCase()}`)} cannot be used with --lead.`,
      "Leave one of them out.",
    );
  }
  if (args.length !== 1) {
    const example = `muster run --lead ${flags.lead} "${lacksQuotes(args) ? args.join(" ") : "the goal"}"`;
    throw new MusterError("invalid_input", "A lead takes one goal.", `Put it in quotes: ${example}`);
  }

  const { lead: provider, yes: approved, model, profile, approvalMode, concurrency, target, gate } = flags;
  const input = parseInput(operations["plans.lead"].input, {
    ...{ goal: args[0], provider, approved, model, profile, approvalMode, concurrency, target },
    sandbox: sandboxOfFlags(flags),
    taskProvider: flags.provider,
    ...readSpendingLimits(flags),
    budget: flags.budget,
    gate: typeof gate === "boolean" ? (gate ? undefined : null) : gate,
  });

  await startServices(context);
  await addClone(context, checkout);
  const { planId, lead } = await withOrigin(
    context.home,
    checkout,
    (origin) => callOnce(context, "plans.lead", { ...input, ...origin }),
    () => true,
  );

  const { bold } = context.out.colors;
  const plan = await lookAtPlan(context, planId);
  if (!plan) return planId;

  const check = describeGate(plan.gate, context.out.colors);
  context.out.progress(`${bold(planId)}: ${lead} is making a plan for ${plain(plan.target)}, ${check}`);
  return planId;
}
