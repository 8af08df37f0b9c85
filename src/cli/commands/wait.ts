import { rideOut } from "../../client/ride-out.ts";
import { lastRecord } from "../../local/services.ts";
import { explain } from "../../protocol/errors.ts";
import type { Context } from "../context.ts";
import { latestPlanId } from "../find-plan.ts";
import { type FollowFlags, followPlan } from "../follow/follow-plan.ts";
import { plain } from "../output.ts";

const restartMs = 60_000;

/** The relay may be in the middle of a restart. One that has never run is not waited for. */
function latestOnceBack(context: Context): Promise<string> {
  let said = false;

  return rideOut(() => latestPlanId(context), {
    onOutage(error, awayMs) {
      if (awayMs > restartMs || !lastRecord(context.home, "relay")) throw error;
      if (!said) context.out.progress(`${plain(explain(error))} Waiting for it.`);
      said = true;
    },
  });
}

export default async function wait(context: Context, [named]: string[], flags: FollowFlags): Promise<number> {
  const planId = named ?? (await latestOnceBack(context));
  return (await followPlan(context, planId, undefined, flags)).exitCode;
}
