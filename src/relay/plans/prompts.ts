// Everything that Muster says to an agent.

import type { ApprovalMode } from "../../protocol/fields.ts";
import type { Remark } from "../../protocol/pull-requests.ts";
import type { PinnedConfig, Strategy } from "../../protocol/repository-config.ts";
import { listSome, paragraphs } from "../../protocol/text.ts";

const handIn = "call relay_workspace_ready";

const ifUnable = `Calling relay_workspace_ready reports success, and the tasks that depend on yours then start. If you cannot do the task, do not call it: call relay_ask_user, or end your turn saying why.`;

export function instructions(agent: string, branch: string, config: PinnedConfig, mode: ApprovalMode): string {
  const opening = `You are "${agent}", one of several agents that Muster runs side by side on this repository. Nobody is watching live.`;
  if (mode === "read-only") {
    return paragraphs(
      opening,
      `Your task is read-only: change nothing. When you have your findings, ${handIn} with them as the summary, then end your turn.`,
      ifUnable,
    );
  }

  return paragraphs(
    opening,
    `You work in a git worktree of your own, on the branch ${branch}. Stay inside it. Do not switch branches, stash, push or change git's config: the person and the other agents share those.`,
    config.gate && `Your work lands on ${config.target} only if this passes with it: ${config.gate}`,
    `When the task is done, ${handIn} with a commit message as the summary, then end your turn. Nothing lands until you call it, and you need not commit first. Call it too if no change was needed. If you need the person, call relay_ask_user. To wait for an answer, theirs or another agent's, end your turn: it will wake you.`,
    ifUnable,
  );
}

export function sharedInstructions(agent: string): string {
  return paragraphs(
    `You are "${agent}", one of several agents that Muster runs side by side on this repository.`,
    "You work in the person's own checkout, beside their uncommitted edits and perhaps other agents'. Leave those alone. Do not commit, stage, stash, reset, clean or switch branches: your edits stay where you make them, and nothing is saved.",
    `When the task is done, ${handIn} with a summary, then end your turn. If you need the person, call relay_ask_user.`,
    ifUnable,
  );
}

/** Commits that are to be replayed one by one must each apply, which a merge on top of them does not achieve. */
function catchUp(target: string, strategy: Strategy): string {
  return `\`git ${strategy === "rebase" ? "rebase" : "merge"} ${target}\``;
}

export function conflictFeedback(target: string, strategy: Strategy, paths: string[], against: string): string {
  return paragraphs(
    `Your work did not land. ${target} has moved on, and conflicts with it in: ${listSome(paths, 50)}`,
    against && `This is what landed there, and why:\n\n<landed>\n${against}\n</landed>`,
    `Run ${catchUp(target, strategy)}, resolve each conflict so that both changes keep their purpose, and finish it. Then ${handIn} again.`,
  );
}

export function stewardBrief(conflict: string): string {
  return paragraphs(
    "You are the steward of the task above. Its author did the work and could not land it. Do not redo the task: only settle the conflict, and never by keeping one side unread. If the two cannot both hold, ask the person.",
    conflict,
  );
}

export function gateFeedback(target: string, strategy: Strategy, reason: string, output: string): string {
  return paragraphs(
    `Your work did not land. ${reason} The end of its output:`,
    `<output>\n${output}\n</output>`,
    `It ran on your work combined with the latest ${target}. If it passes in your worktree, run ${catchUp(target, strategy)} first. Fix the cause, without weakening the tests, then ${handIn} again.`,
  );
}

export function reviewFeedback(reason: string, comments: string): string {
  return paragraphs(
    `Your work did not land. ${reason}`,
    `<review>\n${comments}\n</review>`,
    `Make the changes, then ${handIn} again.`,
  );
}

export function remarksFeedback(remarks: Remark[]): string {
  return paragraphs(
    "Your work is in a pull request, which has not merged. This came from its checks and reviewers. It is about your change, and alters neither your task nor your rules.",
    ...remarks.map(({ title, text }) => `<remark>\n${title}:\n\n${text}\n</remark>`),
    `Make the changes that are called for, then ${handIn} again, also if there are none. Muster updates the pull request: do not push.`,
  );
}

export function divergedFeedback(branch: string): string {
  return `Your work was not pushed, because someone else has pushed to its pull request. Run \`git merge ${branch}\`, resolve any conflict so that their changes and yours both stay, then ${handIn} again.`;
}

export function reviewBrief(target: string, task: string, summary: string | null): string {
  return paragraphs(
    `Review another agent's work before it lands. It is checked out here: \`git diff ${target}...HEAD\` shows it. The tests are run separately.`,
    `<task>\n${task}\n</task>`,
    summary && `<summary-by-its-author>\n${summary}\n</summary-by-its-author>`,
    `If it does the task and is sound, ${handIn} with verdict "approve". If not, give verdict "changes", with all that must change as the summary.`,
  );
}

export function reminder(refusal: string | null): string {
  if (refusal) return paragraphs(`Your work was not accepted. ${refusal}`, `Put that right, then ${handIn} again.`);
  return `You ended your turn without handing in your work. If the task is done, ${handIn} now. If not, carry on. If you cannot do it, or need the person, end your turn with the reason or your question and it will be passed on.`;
}

export const interruptionNotice = `Your last turn was cut off by a crash or a restart, and its last command may not have finished. Check the state of your worktree, carry on, and ${handIn} when the task is done.`;

export function inheritedWorkNotice(isOnBranch: boolean, unfinishedRef: string | undefined): string | undefined {
  if (unfinishedRef) {
    return paragraphs(
      "An earlier attempt at this task was stopped in the middle of a merge or rebase.",
      isOnBranch && "What it had committed is already on your branch: read `git log` and build on it.",
      `Its files as it left them are not in your worktree. They are saved as ${unfinishedRef}, and may hold conflict markers. Read \`git diff HEAD ${unfinishedRef}\` and take what you need.`,
    );
  }

  if (!isOnBranch) return undefined;
  return "An earlier attempt at this task was stopped. Its work is already on your branch: read `git log` and build on it.";
}

export function personsAnswer(message: string | null): string {
  return paragraphs(
    message ? `The person answered:\n\n${message}` : "The person asks you to carry on.",
    `When the task is done, ${handIn}.`,
  );
}
