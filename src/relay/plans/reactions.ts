// How a task answers what its agent, the landing queue and the person do. Each reaction runs in the
// transaction of its event, so none is ever missed.

import type { EventType } from "../../protocol/events.ts";
import { isOpen, isSuccess } from "../../protocol/statuses.ts";
import { findUnfinishedRef, getAgent, stopAgent, subjectOf } from "../agents/index.ts";
import { cancelSubmission } from "../landing/index.ts";
import { listOpenRequests, withdrawRequests } from "../requests/index.ts";
import type { Happened, Reactions, Transaction } from "../store/store.ts";
import { isPersistent, settleAgent } from "./after-task.ts";
import { askPerson, continueTask, promptAgent, resumeTask, wakeForMail } from "./drive-task.ts";
import { completeTask, failTask } from "./finish-task.ts";
import { inheritedWorkNotice } from "./prompts.ts";
import { findHeldTask, getTask, type TaskInPlan, updateTask } from "./queries.ts";
import { returnConflict, returnFailure, returnReview, withOutput } from "./return-work.ts";
import { dismissReviewers, replaceReviewer, requestReview, takePersonsVerdict } from "./reviews.ts";
import { scheduleTasks } from "./scheduler.ts";

/** Most events matter only while the agent that they are about still holds an unfinished task. */
function whileOpen<Type extends EventType>(
  react: (tx: Transaction, held: TaskInPlan, event: Happened<Type>) => Promise<void>,
): (tx: Transaction, event: Happened<Type>) => Promise<void> {
  return async (tx, event) => {
    const held = await findHeldTask(tx.db, tx.projectId, event);
    if (held && isOpen(held.task.status)) await react(tx, held, event);
  };
}

/** A task is blocked exactly while it has an open request, and its slot is free meanwhile. */
async function followRequests(tx: Transaction, { task }: TaskInPlan): Promise<void> {
  const [oldest] = await listOpenRequests(tx.db, { projectId: tx.projectId, agentId: task.agentId });
  const reason = oldest ? `${oldest.title}\n\nAnswer ${oldest.id} with \`muster approve\` or \`muster deny\`.` : null;
  await updateTask(tx, task, { status: oldest ? "blocked" : "in-progress", reason });
  if (oldest) scheduleTasks(tx);
}

export const planReactions: Reactions = {
  "workspace.created": whileOpen(async (tx, held, { inherited }) => {
    const unfinishedRef = await findUnfinishedRef(tx.db, held.task.inheritFrom);
    await promptAgent(tx, held, inheritedWorkNotice(inherited && held.task.inheritFrom !== null, unfinishedRef));
  }),

  "agent.stopped": (tx, { agentId }) => withdrawRequests(tx, { agentId }),

  "workspace.failed": whileOpen((tx, { task }, { reason, output }) => failTask(tx, task, withOutput(reason, output))),

  async "turn.ended"(tx, event) {
    await withdrawRequests(tx, { turnId: event.turnId });

    // A persistent agent may have moved on to a new task during the turn.
    const held = await findHeldTask(tx.db, tx.projectId, subjectOf(await getAgent(tx.db, event.agentId ?? "")));
    if (held?.task.interruptions && event.outcome === "succeeded")
      await updateTask(tx, held.task, { interruptions: 0 });
    if (held) await (isOpen(held.task.status) ? continueTask : settleAgent)(tx, held);
    else if (event.agentId) await stopAgent(tx, event.agentId);
  },

  async "workspace.recycled"(tx, event) {
    const held = await findHeldTask(tx.db, tx.projectId, event);
    if (held) await settleAgent(tx, held);
  },

  async "mail.waiting"(tx, event) {
    const held = await findHeldTask(tx.db, tx.projectId, event);
    if (held) await wakeForMail(tx, held);
  },

  "mail.unanswered": whileOpen(continueTask),

  "submission.queued": whileOpen(async (tx, { task }) => {
    await updateTask(tx, task, { feedback: null, feedbackSent: 0, reminded: 0 });
    scheduleTasks(tx);
  }),

  async "submission.cancelled"(tx, { planId, submissionId }) {
    if (planId !== null) await dismissReviewers(tx, planId, submissionId);
  },

  "review.requested": whileOpen(async (tx, held, wanted) => {
    if (held.task.submissionId === wanted.submissionId) await requestReview(tx, held, wanted);
  }),

  "review.refused": whileOpen((tx, held, { reviewer, comments }) => returnReview(tx, held, reviewer, comments)),

  async "task.finished"(tx, { planId, taskId, status }) {
    if (planId && taskId && status === "skipped") await replaceReviewer(tx, await getTask(tx.db, planId, taskId));
  },

  "submission.refused": whileOpen(continueTask),

  "submission.conflicted": whileOpen((tx, held, { paths, against }) => returnConflict(tx, held, paths, against)),

  "submission.failed": whileOpen((tx, held, { reason, output }) => returnFailure(tx, held, reason, output)),

  "submission.held": whileOpen(async (tx, held, { cause, reason, output }) => {
    if (cause === "claim") return;
    if (cause === "pull-request") {
      const choices = "Merge or close it there. Approving here only builds it again on the latest target.";
      return askPerson(tx, held, reason, choices);
    }

    const choices =
      "Approve to have a failure count against the work all the same, or pass another gate to `muster retry --gate`.";
    return askPerson(
      tx,
      held,
      `Cannot land "${held.task.taskId}": ${reason}`,
      cause === "red" ? withOutput(choices, output) : "",
    );
  }),

  "claim.ended": async (tx) => scheduleTasks(tx),

  "submission.released": whileOpen((tx, { task }) => withdrawRequests(tx, { agentId: task.agentId, kind: "stop" })),

  "submission.unchanged": whileOpen((tx, { task }) => completeTask(tx, task, null)),

  // Not `whileOpen`: a task that was cancelled a moment too late has landed all the same, even if it has
  // since been retried.
  async "submission.landed"(tx, { planId, taskId, agentId, submissionId, commit }) {
    if (planId === null || taskId === null) return;
    const task = await getTask(tx.db, planId, taskId);
    if (isSuccess(task.status)) return;

    if (task.submissionId !== submissionId) await cancelSubmission(tx, task.submissionId);
    if (task.agentId !== null && task.agentId !== agentId) await stopAgent(tx, task.agentId);

    await completeTask(tx, task, commit);
  },

  async "request.opened"(tx, event) {
    const held = await findHeldTask(tx.db, tx.projectId, event);
    if (held && isOpen(held.task.status)) await followRequests(tx, held);
    else if (event.taskId !== null && !(held && isPersistent(held.task)))
      await withdrawRequests(tx, { id: event.requestId });
  },

  "request.closed": whileOpen(async (tx, held, { kind, status, message }) => {
    await followRequests(tx, held);
    // An agent that was idle only for this answer has been woken by it, unless it was a no that wakes nobody.
    if (kind === "chain" || (kind === "question" && status !== "withdrawn")) return continueTask(tx, held);
    if (kind === "review" && status !== "withdrawn")
      return takePersonsVerdict(tx, held.task, status === "approved", message);
    if (kind !== "stop") return;

    if (status === "approved") await resumeTask(tx, held, message);
    if (status === "denied") await failTask(tx, held.task, `The person gave it up. ${message ?? ""}`.trim());
  }),
};
