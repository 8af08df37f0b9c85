import { findRunning } from "../../local/services.ts";
import type { Context } from "../context.ts";
import { findPlan } from "../find-plan.ts";
import { planDocument, planLines } from "../show-plan.ts";

/** How long to wait for the agents to stop, so as to say where their work is saved. */
const windDownMs = 20_000;

export default async function cancel(context: Context, args: string[]): Promise<undefined> {
  const { client, home, out } = context;
  const { planId, taskId } = await findPlan(context, args);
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
  out.result(planDocument(view), () => planLines(view, out.colors));
}
