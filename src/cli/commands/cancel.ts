import { findRunning, runnerIdOf } from "../../local/services.ts";
import type { Context } from "../context.ts";
import { findPlan, type PlanReference } from "../find-plan.ts";
import { stopLeftovers } from "../services.ts";
import { planDocument, planLines } from "../show-plan.ts";

/** How long to wait for the agents to stop, so as to say where their work is saved. */
const windDownMs = 20_000;

export default async function cancel(context: Context, args: string[]): Promise<undefined> {
  await cancelPlan(context, await findPlan(context, args));
}

export async function cancelPlan(context: Context, { planId, taskId }: PlanReference): Promise<void> {
  const { client, home, out } = context;
  const deadline = performance.now() + windDownMs;
  let view = await client.call("plans.cancel", { planId, taskId });

  while (
    taskId === undefined &&
    view.status === "running" &&
    findRunning(home, "runner") &&
    performance.now() < deadline
  ) {
    await client.call("activity.list", { planId, after: view.cursor, waitMs: 1000 });
    view = await client.call("plans.get", { planId });
  }

  // Starting a runner would stop them too, but would also resume every other plan.
  await stopLeftovers(context);
  if (view.runnerId === runnerIdOf(home) && !findRunning(home, "runner")) view.runnerOnline = false;
  out.result(planDocument(view), () => planLines(view, out.colors));
}
