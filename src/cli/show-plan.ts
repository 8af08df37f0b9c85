// A plan in words, and as a document for programs.

import { describeAwayHome, describeTargets, pullRequestsOf, repositoryOfTask } from "../protocol/plan-repositories.ts";
import type { TaskStatus } from "../protocol/statuses.ts";
import { isOpen, isSuccess } from "../protocol/task-progress.ts";
import { count, firstLine, formatDollars, formatDuration, shortCommit } from "../protocol/text.ts";
import type { SummedUsage, Usage } from "../protocol/usage.ts";
import type { PlanView, RequestView, SpawnView, TaskView } from "../protocol/views.ts";
import { type Colors, indent, plain, table } from "./output.ts";

const marks: Record<TaskStatus, [string, "green" | "red" | "yellow" | "cyan" | "dim"]> = {
  pending: ["·", "dim"],
  "in-progress": ["▸", "cyan"],
  blocked: ["?", "yellow"],
  landed: ["✓", "green"],
  done: ["✓", "green"],
  skipped: ["-", "dim"],
  failed: ["✗", "red"],
  cancelled: ["-", "dim"],
};

/** Made at its first use, since loading the locale takes as long as the rest of a short command. */
let compact: Intl.NumberFormat | undefined;

export function planDocument({ id, cursor: _cursor, ...view }: PlanView): object {
  return { plan: id, ...view };
}

export function markOf(status: TaskStatus, colors: Colors): string {
  const [mark, color] = marks[status];
  return colors[color](mark);
}

export function timeTaken(startedAt: string | undefined, finishedAt: string | undefined): string {
  if (startedAt === undefined) return "";
  return formatDuration((finishedAt ? Date.parse(finishedAt) : Date.now()) - Date.parse(startedAt));
}

export function formatTokens({ inputTokens, outputTokens }: Usage): string {
  if (inputTokens + outputTokens === 0) return "";

  compact ??= new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
  return `${compact.format(inputTokens + outputTokens)} tokens`;
}

/** An estimate is marked with a tilde. A cost that nobody knows is never shown as zero. */
export function formatCost({ costUsd, estimatedUsd, unpricedTokens, unmeteredTurns }: SummedUsage): string {
  const dollars = `${estimatedUsd > 0 ? "~" : ""}${formatDollars(costUsd)}`;
  if (unpricedTokens === 0 && !unmeteredTurns) return costUsd > 0 ? dollars : "";
  return costUsd > 0 ? `${dollars} + unknown` : "cost unknown";
}

export function totalsLine(view: PlanView): string {
  const succeeded = view.tasks.filter(({ status }) => isSuccess(status)).length;
  const time = timeTaken(view.createdAt, view.finishedAt);
  const spent = [formatTokens(view.usage), formatCost(view.usage)].filter(Boolean).join(", ") || "no tokens";
  const verb = view.status === "running" ? "done after" : "succeeded in";
  if (view.tasks.length === 0) return `${view.status} after ${time} (${spent})`;
  return `${succeeded} of ${count(view.tasks.length, "task")} ${verb} ${time} (${spent})`;
}

function taskNotes({ status, reason, summary, pullRequest, savedRef, keptBecause }: TaskView): string[] {
  const notes = [
    // The summary of a task that landed is its commit message. Any other is read here or nowhere.
    status === "done" && summary,
    !isOpen(status) && reason,
    pullRequest && `Pull request: ${pullRequest}`,
    savedRef && `Work that did not land is saved as ${savedRef}`,
    keptBecause && `Its workspace was kept. ${keptBecause}`,
  ];
  return notes.flatMap((note) => (note ? indent(plain(note)) : []));
}

function taskRow(view: PlanView, task: TaskView, colors: Colors): string[] {
  const about = task.doing ?? (task.status === "landed" ? firstLine(task.summary ?? "") : "");
  return [
    `${markOf(task.status, colors)} ${task.id}`,
    ...(view.repositories ? [colors.dim(plain(repositoryOfTask(view, task).name ?? ""))] : []),
    task.status,
    task.commit ? colors.yellow(shortCommit(task.commit)) : "",
    timeTaken(task.startedAt, task.finishedAt),
    formatTokens(task.usage),
    formatCost(task.usage),
    colors.dim(plain(about)),
  ];
}

function spawnRow({ name, provider, parent, state, doing, usage }: SpawnView, { dim }: Colors): string[] {
  return [
    `  ${name}`,
    provider,
    state,
    parent ? `of ${parent}` : "",
    formatTokens(usage),
    formatCost(usage),
    dim(plain(doing)),
  ];
}

export function requestLines(request: RequestView, { bold, yellow }: Colors): string[] {
  const { id, kind, taskId, title, detail } = request;
  const heading = `${yellow("?")} ${bold(id)} (${[taskId, kind].filter(Boolean).join(", ")}): ${plain(title)}`;
  return detail && detail !== title ? [heading, indent(plain(detail))] : [heading];
}

export const howToAnswer = 'Answer with `muster approve ID ["answer"]` or `muster deny ID`.';
export const queuePaused = "The landing queue is paused, so nothing will land. Run `muster queue resume`.";
export const runnerAway = "The runner is not running, so nothing is moving. Start it with `muster up`.";

export function describeAway({ awayHome }: Pick<PlanView, "awayHome">): string {
  return awayHome === undefined ? runnerAway : plain(describeAwayHome(awayHome));
}

export function planLines(view: PlanView, colors: Colors): string[] {
  const rows = table(view.tasks.map((task) => taskRow(view, task, colors)));
  const accounts = new Set(view.tasks.flatMap(({ provider, account }) => (account ? `${provider}: ${account}` : [])));
  const estimates = view.usage.estimatedUsd > 0 ? ", and ~ marks an estimate" : "";

  return [
    ...view.tasks.flatMap((task, index) => [rows[index] ?? "", ...taskNotes(task)]),
    ...(view.spawns.length > 0
      ? ["Spawned agents:", ...table(view.spawns.map((spawn) => spawnRow(spawn, colors)))]
      : []),
    "",
    `${colors.bold(view.id)} on ${plain(describeTargets(view))}: ${totalsLine(view)}`,
    ...pullRequestsOf(view).map((url) => `Pull request: ${plain(url)}`),
    ...(view.pullRequestFailure
      ? [colors.red("The pull request could not be opened or updated."), indent(plain(view.pullRequestFailure))]
      : []),
    ...(accounts.size > 0
      ? [colors.dim(`Paid by ${plain([...accounts].join("; "))}. Costs are list prices${estimates}.`)]
      : []),
    ...(view.status === "running" && !view.runnerOnline ? [colors.yellow(describeAway(view))] : []),
    ...(view.status === "running" && view.queuePaused ? [colors.yellow(queuePaused)] : []),
    ...view.requests.flatMap((request) => requestLines(request, colors)),
    ...(view.requests.length > 0 ? [howToAnswer] : []),
  ];
}

export function describeGate(gate: string | null, { yellow }: Colors): string {
  return gate === null ? yellow("with no gate") : `through the gate: ${plain(gate)}`;
}
