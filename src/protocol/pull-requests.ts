import { z } from "zod";
import { forgeNames } from "./repository-config.ts";

/** Where pull requests go. `base` is the branch that they ask to join. */
export const destination = z.object({ remote: z.string(), base: z.string(), forge: z.enum(forgeNames).optional() });
export type Destination = z.infer<typeof destination>;

/** A failed check or a review comment. */
export const remark = z.object({ id: z.string(), title: z.string(), text: z.string() });
export type Remark = z.infer<typeof remark>;

export function planBranch(planId: string): string {
  return `muster/${planId}`;
}

/** A task's id may have dots where a ref may not. No id has a plus sign. */
export function taskBranch(planId: string, taskId: string): string {
  return `${planBranch(planId)}-${taskId.replace(/\.(?=\.|lock$|$)/g, "+")}`;
}
