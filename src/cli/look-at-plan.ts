import { MusterError } from "../protocol/errors.ts";
import type { PlanView } from "../protocol/views.ts";
import type { Context } from "./context.ts";
import { plain } from "./output.ts";

/** For a plan that has just been given work. A command that failed now would be run again, and the work paid for twice. */
export async function lookAtPlan(context: Context, planId: string): Promise<PlanView | undefined> {
  const { out } = context;

  try {
    return await context.client.call("plans.get", { planId });
  } catch (error) {
    if (!(error instanceof MusterError)) throw error;
    out.progress(out.colors.yellow(`${planId} has started, but cannot be shown. ${plain(error.message)}`));
    return undefined;
  }
}
