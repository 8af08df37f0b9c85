import { createInterface } from "node:readline/promises";
import { forkPoint } from "../../local/work-change.ts";
import { MusterError } from "../../protocol/errors.ts";
import { repositoryOfTask } from "../../protocol/plan-repositories.ts";
import { shortCommit } from "../../protocol/text.ts";
import type { RequestView } from "../../protocol/views.ts";
import { fetchWork } from "../clones/fetch-landed.ts";
import type { Context } from "../context.ts";
import { currentRepositoryId } from "../find-plan.ts";
import { type Answer, askAtTerminal } from "../follow/inline-answers.ts";
import { pickWaiting } from "../pick-waiting.ts";
import { diffLines, gitOf, readDiff } from "../show-diff.ts";
import { requestLines } from "../show-plan.ts";

interface ReviewFlags {
  approve?: string;
  reject?: boolean;
  changes?: string;
}

type Review = RequestView & { planId: string; taskId: string; commit: string; repositoryId: string };

/** Those of this repository and of the plans that were started in it, or outside one, of every repository. */
async function listReviews(context: Context): Promise<Review[]> {
  const here = await currentRepositoryId(context);
  const reviews: Review[] = [];

  for (const request of (await context.client.call("requests.list", {})).requests) {
    const { kind, planId, taskId, commit } = request;
    if (kind !== "review" || !planId || !taskId || !commit) continue;

    const plan = await context.client.call("plans.get", { planId });
    const { repositoryId } = repositoryOfTask(
      plan,
      plan.tasks.find(({ id }) => id === taskId),
    );
    if ([undefined, repositoryId, plan.repositoryId].includes(here))
      reviews.push({ ...request, planId, taskId, commit, repositoryId });
  }
  return reviews;
}

function answerIn({ approve, reject, changes }: ReviewFlags): Answer | undefined {
  if ([approve, reject, changes].filter((flag) => flag !== undefined).length > 1) {
    throw new MusterError("invalid_input", "Give only one of --approve, --reject and --changes.");
  }
  if (changes?.trim() === "") {
    throw new MusterError("invalid_input", "--changes needs words.", "Say what must change, or pass --reject.");
  }
  if (approve !== undefined && !/^[0-9a-f]{7,64}$/i.test(approve)) {
    const hint = "`muster review TASK` shows it, with the diff.";
    throw new MusterError("invalid_input", "--approve takes the id of the commit that you read.", hint);
  }

  if (approve !== undefined) return { decision: "approved", commit: approve };
  return reject || changes !== undefined ? { decision: "denied", message: changes } : undefined;
}

async function diffOf(context: Context, { planId, taskId, commit, repositoryId }: Review): Promise<string> {
  const { submissions } = await context.client.call("submissions.list", { planId, taskId });
  const submission = submissions.find((candidate) => candidate.commit === commit);
  if (!submission) throw new MusterError("not_found", `${taskId} has no submission of ${shortCommit(commit)}.`);

  await fetchWork(context, submission.planId ?? "", repositoryId, [commit]);
  const git = gitOf(context, repositoryId);
  return readDiff(git, await forkPoint(git, commit, submission.target, submission.since), commit);
}

async function ask({ out }: Context, review: Review): Promise<Answer | undefined> {
  const leave = new AbortController();
  const terminal = createInterface({ input: process.stdin, output: out.stream, prompt: "" });
  terminal.on("close", () => leave.abort());

  try {
    return await askAtTerminal(terminal, review, leave.signal);
  } catch (error) {
    if (leave.signal.aborted) return undefined;
    throw error;
  } finally {
    terminal.close();
  }
}

async function judge({ client, out }: Context, { id, taskId, commit }: Review, answer: Answer): Promise<void> {
  const request = await client.call("requests.answer", { requestId: id, commit, ...answer });
  const refusal = answer.message === undefined ? "is rejected" : "goes back with your comments";
  const verdict = answer.decision === "approved" ? "is approved, and joins the queue" : refusal;
  out.result(request, () => [`${taskId} (${shortCommit(commit)}) ${verdict}.`]);
}

async function show(context: Context, review: Review, name: string): Promise<void> {
  const { out } = context;
  const diff = await diffOf(context, review);
  // The reasons come last, where a long diff does not push them off the screen.
  const detail = review.detail.replace(/\n*`muster review \S+` shows the diff\.$/, "");
  const lines = [diffLines(diff, out.colors).join("\n"), "", ...requestLines({ ...review, detail }, out.colors)];
  const howToJudge = `Answer with \`muster review ${name}\` and --approve ${shortCommit(review.commit)}, --reject or --changes "text".`;

  if (out.json || !process.stdin.isTTY || !process.stdout.isTTY) {
    return out.result({ ...review, diff }, () => [...lines, howToJudge]);
  }

  out.progress(lines.join("\n"));
  const answer = await ask(context, review);
  if (answer) await judge(context, review, answer);
  else out.progress("", howToJudge);
}

export default async function review(context: Context, [name]: string[], flags: ReviewFlags): Promise<undefined> {
  const { out } = context;
  const answer = answerIn(flags);
  if (answer && name === undefined) {
    throw new MusterError("invalid_input", "Name the task that you are judging.", "`muster review` lists them.");
  }

  const reviews = await listReviews(context);
  if (name === undefined) {
    const lines = reviews.flatMap((waiting) => requestLines(waiting, out.colors));
    out.result({ reviews }, () => (lines.length > 0 ? lines : ["Nothing is waiting for your review."]));
    return;
  }

  const chosen = pickWaiting(reviews, name, {
    place: "waiting for your review",
    ifEmpty: "Nothing is waiting for it.",
  });
  await (answer ? judge(context, chosen, answer) : show(context, chosen, name));
}
