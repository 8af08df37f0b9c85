import { rideOut } from "../../client/ride-out.ts";
import type { OutputOf } from "../../protocol/operations/index.ts";
import { isOpen } from "../../protocol/statuses.ts";
import type { Context } from "../context.ts";
import { findPlan, type PlanReference } from "../find-plan.ts";
import { clockTime } from "../follow/event-lines.ts";
import { type Colors, plain } from "../output.ts";

type Entry = OutputOf<"logs.read">["entries"][number];

const styles: Record<Entry["kind"], [string, "cyan" | "reset" | "bold" | "dim" | "yellow"]> = {
  prompt: ["> ", "cyan"],
  text: ["", "reset"],
  tool: ["$ ", "bold"],
  result: ["  ", "dim"],
  output: ["  ", "reset"],
  note: ["# ", "yellow"],
};

const followWaitMs = 1000;

/** Every line carries its own time and task, so that the log can be searched with grep. */
function entryLines({ at, kind, text, taskId }: Entry, showsTask: boolean, colors: Colors): string[] {
  const [mark, color] = styles[kind];
  const prefix = colors.dim(`${clockTime(at)}${showsTask ? ` ${taskId ?? "(target)"}` : ""}`);
  const lines = plain(text).replace(/\n$/, "").split("\n");
  return lines.map((line) => `${prefix}  ${colors[color](mark + line)}`);
}

async function isOver({ client }: Context, { planId, taskId }: PlanReference): Promise<boolean> {
  const { status, tasks } = await client.call("plans.get", { planId });
  const task = tasks.find(({ id }) => id === taskId);
  return task ? !isOpen(task.status) : status !== "running";
}

export default async function logs(context: Context, args: string[], flags: { follow?: boolean }): Promise<undefined> {
  const { out } = context;
  const reference = await findPlan(context, args);
  const kept: Entry[] = [];
  let following = flags.follow === true;
  let after = "0";

  const attempt = <Result>(call: () => Promise<Result>): Promise<Result> => (following ? rideOut(call) : call());

  for (;;) {
    const waitMs = following ? followWaitMs : 0;
    const { entries, cursor } = await attempt(async () =>
      context.client.call("logs.read", { ...reference, after, waitMs }),
    );
    after = cursor;

    for (const entry of entries) {
      if (out.json) kept.push(entry);
      if (!out.json || flags.follow) out.progress(entryLines(entry, !reference.taskId, out.colors).join("\n"));
    }

    if (entries.length > 0) continue;
    if (!following) break;
    following = !(await attempt(async () => isOver(context, reference)));
  }

  out.result({ plan: reference.planId, entries: kept }, () => (after === "0" ? ["Nothing has been logged yet."] : []));
}
