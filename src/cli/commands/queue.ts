import { openCheckout, resolveTarget } from "../../local/checkout.ts";
import { readRepositoryConfig } from "../../local/pin-config.ts";
import { repositoryIdOf } from "../../local/repositories.ts";
import { findRunning, lastRecord } from "../../local/services.ts";
import { MusterError } from "../../protocol/errors.ts";
import { count, listSome, shortCommit } from "../../protocol/text.ts";
import type { QueueView, SubmissionView } from "../../protocol/views.ts";
import type { Context } from "../context.ts";
import { currentRepositoryId } from "../find-plan.ts";
import { type Colors, indent, plain, table } from "../output.ts";
import { pickWaiting } from "../pick-waiting.ts";
import { startServices } from "../services.ts";
import { describeAway, timeTaken } from "../show-plan.ts";
import { cancelPlan } from "./cancel.ts";

interface QueueFlags {
  target?: string;
}

function queueLines({ target, paused, awayHome, submissions }: QueueView, { bold, dim, yellow }: Colors): string[] {
  const rows = table(
    submissions.map(({ id, taskId, status, reviewer, commit, createdAt, title }) => [
      taskId ?? "",
      reviewer ? `${status} (${plain(reviewer)})` : status,
      yellow(shortCommit(commit ?? "")),
      timeTaken(createdAt, undefined),
      plain(title),
      dim(id),
    ]),
  );
  const state = paused ? yellow(", paused. `muster queue resume` lets work land again.") : "";

  return [
    `${bold(plain(target))}: ${count(submissions.length, "submission")}${state}`,
    ...(awayHome === undefined ? [] : [yellow(describeAway({ awayHome }))]),
    ...submissions.flatMap(({ reason }, index) => [`  ${rows[index]}`, ...(reason ? [indent(plain(reason))] : [])]),
  ];
}

/** Those of this repository, or outside one, of every repository. */
async function listQueues(context: Context, { target }: QueueFlags): Promise<QueueView[]> {
  const { queues } = await context.client.call("queues.list", { repositoryId: await currentRepositoryId(context) });
  return queues.filter((queue) => target === undefined || queue.target === target);
}

async function list(context: Context, flags: QueueFlags): Promise<void> {
  const { out } = context;
  const queues = await listQueues(context, flags);
  out.result({ queues }, () =>
    queues.length === 0 ? ["Nothing is waiting to land."] : queues.flatMap((queue) => queueLines(queue, out.colors)),
  );
}

async function pause(context: Context, flags: QueueFlags): Promise<void> {
  const { home, out } = context;
  const checkout = await openCheckout();
  const isInUse = flags.target !== undefined && (await listQueues(context, flags).catch(() => [])).length > 0;
  const named = flags.target ?? readRepositoryConfig(checkout).value.target;
  const target = named && isInUse ? named : await resolveTarget(checkout, named);

  // After `muster down` the relay is only borrowed: a runner could land something before the pause took hold.
  if (!lastRecord(home, "relay") || findRunning(home, "runner")) await startServices(context);
  const repositoryId = repositoryIdOf(home, checkout.location);
  const queue = await context.client.call("queues.pause", { repositoryId, target });
  out.result(queue, () => queueLines(queue, out.colors));
}

async function resume(context: Context, flags: QueueFlags): Promise<void> {
  const { out } = context;
  const checkout = await openCheckout();
  const paused = (await listQueues(context, flags)).filter((queue) => queue.paused).map(({ target }) => target);
  if (paused.length > 1) {
    const message = `Several queues are paused: ${listSome(paused)}.`;
    throw new MusterError("invalid_input", message, "Choose one with --target.");
  }

  const target =
    paused[0] ?? (await resolveTarget(checkout, flags.target ?? readRepositoryConfig(checkout).value.target));
  const repositoryId = repositoryIdOf(context.home, checkout.location);
  const queue = await context.client.call("queues.resume", { repositoryId, target });
  out.result(queue, () => [paused[0] ? "Resumed." : "It was not paused.", ...queueLines(queue, out.colors)]);
}

async function findWaiting(context: Context, name: string, flags: QueueFlags): Promise<SubmissionView> {
  const waiting = (await listQueues(context, flags)).flatMap(({ submissions }) => submissions);
  return pickWaiting(waiting, name, { place: "in the queue", ifEmpty: "Nothing is waiting to land." });
}

export default async function queue(context: Context, [action, name]: string[], flags: QueueFlags): Promise<undefined> {
  if (name === undefined) {
    await (action === "pause" ? pause : action === "resume" ? resume : list)(context, flags);
    return;
  }

  const { id, planId, taskId } = await findWaiting(context, name, flags);
  if (action === "bump") {
    const submission = await context.client.call("submissions.bump", { submissionId: id });
    context.out.result(submission, () => [`${taskId ?? id} is first among those that wait.`]);
    return;
  }

  if (planId === null || taskId === null) throw new MusterError("wrong_state", `${id} belongs to no task.`);
  await cancelPlan(context, { planId, taskId });
}
