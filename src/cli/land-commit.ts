// Sends a commit that no agent made through the landing queue, as a plan of one task.

import type { Checkout } from "../local/checkout.ts";
import type { ConfigFlags } from "../local/pin-config.ts";
import { startCursor } from "../protocol/events.ts";
import { planFile } from "../protocol/plan-file.ts";
import { describeProblem, invalidInput, parseInput } from "../protocol/problems.ts";
import { clip, firstLine } from "../protocol/text.ts";
import type { Context } from "./context.ts";
import { type FollowFlags, followPlan } from "./follow/follow-plan.ts";
import { plain } from "./output.ts";
import { startPlan } from "./start-plan.ts";

export type LandFlags = ConfigFlags & FollowFlags;

interface Landing {
  /** What the task's id is made from. */
  name: string;
  commit: string;
  message: string;
  /** What to do if it fails. */
  advice: string;
}

/** Returns the exit code. */
export async function landCommit(
  context: Context,
  checkout: Checkout,
  { name, commit, message, advice }: Landing,
  flags: LandFlags,
): Promise<number> {
  const task = {
    id: (name.toLowerCase().match(/[a-z0-9]+/g) ?? []).join("-").slice(0, 50),
    label: firstLine(message) || undefined,
    run: "true",
    attempts: 0,
    message: clip(message, 16_000),
    resumeWorkspace: { branch: commit, mode: "new" },
  };
  const value = parseInput(planFile, { tasks: [task] });
  const planId = await startPlan(
    context,
    checkout,
    { value, refuse: (problems) => invalidInput(problems.map(describeProblem)) },
    flags,
  );

  const { exitCode, view } = await followPlan(context, planId, startCursor, flags);
  if (view?.status === "failed") context.out.progress("", plain(advice));
  return exitCode;
}
