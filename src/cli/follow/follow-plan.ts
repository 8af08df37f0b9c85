// Follows a plan to its end, for `run`, `wait`, `retry` and `demo`.

import { explain, type MusterError } from "../../protocol/errors.ts";
import type { MusterEvent } from "../../protocol/events.ts";
import type { PlanView } from "../../protocol/views.ts";
import { fetchLanded } from "../clones/fetch-landed.ts";
import type { Context } from "../context.ts";
import { lookAtPlan } from "../look-at-plan.ts";
import { plain } from "../output.ts";
import { describeAway, planDocument, planLines, queuePaused } from "../show-plan.ts";
import { eventLines } from "./event-lines.ts";
import { InlineAnswers } from "./inline-answers.ts";
import { Screen } from "./screen.ts";
import { watchPlan } from "./watch-plan.ts";

export interface FollowFlags {
  wait?: boolean;
  detach?: boolean;
}

export interface Followed {
  exitCode: number;
  view: PlanView | undefined;
}

const needsPerson = 3;
const interrupted = 130;
const onlyPersonMs = 5000;
/** How long a script waits for a relay that has gone, before that too counts as needing a person. */
const outageMs = 600_000;
const widestName = 24;

function howToGoOn(planId: string): string {
  return `The plan is still alive. Follow it with \`muster wait ${planId}\`, or stop it with \`muster cancel ${planId}\`.`;
}

function labellerFor(view: PlanView): (event: MusterEvent) => string {
  const spawned = new Map(view.spawns.map(({ agentId, name }) => [agentId, name]));
  const names = [...view.tasks.map(({ id }) => id), ...spawned.values()];
  const nameWidth = names.reduce((most, { length }) => Math.max(most, Math.min(length, widestName)), 0);
  return ({ taskId, agentId }) => (taskId ?? spawned.get(agentId ?? "") ?? "").padEnd(nameWidth);
}

async function watchUntilOver(
  context: Context,
  planId: string,
  after: string | undefined,
  wait: boolean,
): Promise<Followed> {
  const { colors } = context.out;
  const unattended = !process.stdin.isTTY && !wait;
  const leave = new AbortController();
  const detach = (): void => leave.abort(interrupted);
  const screen = await Screen.open(context.out);
  const answers = new InlineAnswers(context, screen, detach);

  let view: PlanView | undefined;
  let labelOf = (_event: MusterEvent): string => "";
  let stuckSince: number | undefined;
  let isAway = false;

  function onOutage(error: MusterError, awayMs: number): void {
    if (!isAway) answers.print([colors.yellow(`${plain(explain(error))} Waiting for it: no work is lost.`)]);
    isAway = true;
    stuckSince = undefined;
    if (unattended && awayMs > outageMs) leave.abort(needsPerson);
  }

  process.on("SIGINT", detach);
  try {
    for await (const latest of watchPlan(context, { planId, after, signal: leave.signal, onOutage })) {
      if (isAway) answers.print(["The relay is back."]);
      if (!latest.view.runnerOnline && latest.view.status === "running" && view?.runnerOnline !== false) {
        answers.print([colors.yellow(describeAway(latest.view))]);
      }
      if (latest.view.queuePaused && !view?.queuePaused) answers.print([colors.yellow(queuePaused)]);
      isAway = false;
      if (view !== latest.view) labelOf = labellerFor(latest.view);
      view = latest.view;

      answers.print(latest.events.flatMap((event) => eventLines(event, labelOf(event), colors)));
      if (process.stdin.isTTY) answers.update(view.requests);
      if (!answers.isAsking) screen.draw(view);

      stuckSince = view.waitsForPerson ? (stuckSince ?? performance.now()) : undefined;
      if (unattended && stuckSince !== undefined && performance.now() - stuckSince >= onlyPersonMs) {
        return { exitCode: needsPerson, view };
      }
    }
    return { exitCode: view?.status === "succeeded" ? 0 : 1, view };
  } catch (error) {
    if (!leave.signal.aborted) throw error;
    return { exitCode: leave.signal.reason, view };
  } finally {
    process.off("SIGINT", detach);
    answers.update([]);
    screen.clear();
  }
}

/** `after` is the cursor from which events are shown. By default that is now. */
export async function followPlan(
  context: Context,
  planId: string,
  after: string | undefined,
  { wait = false, detach = false }: FollowFlags,
): Promise<Followed> {
  const { out } = context;
  const { exitCode, view } = detach
    ? { exitCode: 0, view: await lookAtPlan(context, planId) }
    : await watchUntilOver(context, planId, after, wait);

  const showsTasks = view !== undefined && !detach && exitCode !== interrupted;
  if (showsTasks) out.progress("", ...planLines(view, out.colors));
  if (showsTasks) await fetchLanded(context, view);
  if (view?.status === "running" || !view) out.progress(...(detach ? [] : [""]), howToGoOn(planId));

  out.result(view ? planDocument(view) : { plan: planId, tasks: [] }, () => []);
  return { exitCode, view };
}
