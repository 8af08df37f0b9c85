// Puts an agent's mail to it: all that waits when a turn begins, and mail that steers while the turn runs.

import { explain } from "../../protocol/errors.ts";
import { limits } from "../../protocol/limits.ts";
import type { Job } from "../job.ts";
import type { Conversation } from "../providers/provider.ts";

/** Returns it as text for the prompt. If the turn does not succeed, the relay queues it again. */
export async function takeMail({ link, command, signal }: Job, turnId: string): Promise<string> {
  const options = { project: command.project, signal };
  const { ids, text } = await link.call("turns.mail", { turnId, steerOnly: false }, options);
  if (ids.length > 0) await link.call("turns.heard", { turnId, ids }, options);
  return text;
}

/** Resolves once `over` has fired and the relay knows what was heard. What came too late starts the next turn. */
export async function steerWithMail(
  job: Job,
  turnId: string,
  conversation: Conversation,
  over: AbortSignal,
): Promise<void> {
  const { link, log } = job;
  const { project } = job.command;

  try {
    while (!over.aborted) {
      const query = { turnId, steerOnly: true, waitMs: limits.waitMs };
      const { ids, text } = await link.call("turns.mail", query, { project, signal: over });
      if (ids.length === 0) continue;
      if (!(await conversation.steer(text))) return;

      log("prompt", text);
      await link.call("turns.heard", { turnId, ids }, { project });
    }
  } catch (error) {
    if (!over.aborted) log("note", `Mail will wait for the end of this turn: ${explain(error)}`);
  }
}
