import { locateRepository } from "../../local/repositories.ts";
import { limits } from "../../protocol/limits.ts";
import { describeTarget } from "../../protocol/plan-repositories.ts";
import { isSuccess } from "../../protocol/task-progress.ts";
import { clip } from "../../protocol/text.ts";
import type { Context } from "../context.ts";
import { findTask } from "../find-task.ts";
import { type FollowFlags, followPlan } from "../follow/follow-plan.ts";
import { plain } from "../output.ts";
import { readWords } from "../read-words.ts";
import { startServices } from "../services.ts";
import { gitOf, readDiff } from "../show-diff.ts";
import { describeGate } from "../show-plan.ts";
import { withSavedEnvironment } from "../start-plan.ts";

const longestDiff = limits.promptCharacters / 2;

export default async function followup(
  context: Context,
  [named = "", ...words]: string[],
  flags: FollowFlags & { plan?: string },
): Promise<number> {
  const prompt = await readWords(words, "text");
  await startServices(context);
  const { plan, task, repository, landing } = await findTask(context, flags.plan ? [flags.plan, named] : [named]);

  // If history was rewritten since, the commits may be gone. The prompt and the summary then have to do.
  const landed =
    landing &&
    (await readDiff(gitOf(context, repository.repositoryId), landing.base, landing.candidate).catch(() => undefined));
  const input = { planId: plan.id, taskId: task.id, prompt, diff: landed && clip(landed, longestDiff) };
  const { checkout } = locateRepository(context.home, plan.repositoryId);
  const { taskId } = await withSavedEnvironment(context, checkout, (environmentId, idempotencyKey) =>
    context.client.call("plans.followUp", { ...input, environmentId }, { idempotencyKey }),
  );

  const { bold } = context.out.colors;
  const gate = describeGate(repository.gate, context.out.colors);
  context.out.progress(
    `${bold(plan.id)}: ${taskId} follows up ${task.id} on ${plain(describeTarget(repository))}, ${gate}`,
  );

  // How the plan's earlier tasks fared is not this command's failure.
  const { exitCode, view } = await followPlan(context, plan.id, plan.cursor, flags);
  const status = view?.tasks.find(({ id }) => id === taskId)?.status;
  return exitCode === 1 && status && isSuccess(status) && !view?.pullRequestFailure ? 0 : exitCode;
}
