import type { CommandEnds } from "../runners/index.ts";
import { fromJson } from "../store/tables.ts";
import { getPlan, updatePlan } from "./queries.ts";

export const planCommandEnds: CommandEnds<"target.check" | "plan.release"> = {
  async "target.check"(tx, planId, end) {
    if (end.outcome === "withdrawn") return;

    const { target } = fromJson((await getPlan(tx.db, tx.projectId, planId)).config);
    const output = end.outcome === "failed" ? end.output : "";
    const failure = end.outcome === "passed" ? null : { reason: end.reason, output };
    if (end.outcome === "failed") await updatePlan(tx, planId, { redTarget: end.reason });
    tx.emit("plan.checked", { planId }, { target, failure });
  },

  // The plan was only waiting for this to end.
  "plan.release": () => Promise.resolve(),
};
