// What happens to work that the landing queue turned back.

import { clipStart, count, listSome, paragraphs } from "../../protocol/text.ts";
import { stopAgent } from "../agents/index.ts";
import type { Transaction } from "../store/store.ts";
import { fromJson } from "../store/tables.ts";
import { agentOf, askPerson, continueTask } from "./drive-task.ts";
import { failTask } from "./finish-task.ts";
import { conflictFeedback, gateFeedback } from "./prompts.ts";
import { isCommand, type TaskInPlan, updateTask } from "./queries.ts";
import { scheduleTasks } from "./scheduler.ts";

/** A reason is read in a summary. The whole output is in the log. */
export function withOutput(reason: string, output: string): string {
  return paragraphs(reason, clipStart(output.trim(), 1500));
}

/** Uses up one attempt, or fails the task if none is left. Returns whether it goes on. */
async function useAttempt(tx: Transaction, { task }: TaskInPlan, reason: string, output = ""): Promise<boolean> {
  const { attempts } = fromJson(task.spec);
  if (task.returns >= attempts) {
    await failTask(tx, task, withOutput(`${reason} It has used its ${count(attempts, "attempt")}.`, output));
    return false;
  }

  await updateTask(tx, task, { returns: task.returns + 1 });
  const next = isCommand(task) ? "It will run again." : "It goes back to its agent.";
  tx.emit("task.returned", task, { reason: `${reason} ${next}`, attempt: task.returns, attempts });
  return true;
}

async function sendBack(tx: Transaction, held: TaskInPlan, feedback: string): Promise<void> {
  await updateTask(tx, held.task, { feedback, feedbackSent: 0 });
  await continueTask(tx, held);
}

export async function returnConflict(tx: Transaction, held: TaskInPlan, paths: string[]): Promise<void> {
  const { plan, task } = held;
  const { target } = fromJson(plan.config);
  if (!(await useAttempt(tx, held, `It conflicts with ${target} in ${listSome(paths)}.`))) return;
  if (!isCommand(task)) return sendBack(tx, held, conflictFeedback(target, paths));

  await stopAgent(tx, (await agentOf(tx, task)).agent.id);
  await updateTask(tx, task, { agentId: null, submissionId: null });
  scheduleTasks(tx);
}

export async function returnFailure(tx: Transaction, held: TaskInPlan, reason: string, output: string): Promise<void> {
  const { plan, task } = held;
  const { target } = fromJson(plan.config);
  const alreadyRed = plan.redTarget && `${target} was already failing when the plan started.`;

  if (isCommand(task)) {
    return failTask(tx, task, withOutput([reason, alreadyRed].filter(Boolean).join(" "), output));
  }

  // Sending it back would spend the agent's turns on a fault that is probably not its own.
  if (alreadyRed) {
    const choices = `Fix ${target} and approve, or pass another gate to \`muster retry --gate\`. The work is then tested again, and goes back to its agent if it still fails.`;
    return askPerson(tx, held, `${reason} ${alreadyRed}`, withOutput(choices, output));
  }

  if (await useAttempt(tx, held, reason, output)) await sendBack(tx, held, gateFeedback(target, reason, output));
}
