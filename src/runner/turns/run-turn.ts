import type { CommandInput, CommandResult } from "../../protocol/commands.ts";
import { limits } from "../../protocol/limits.ts";
import { clip, paragraphs } from "../../protocol/text.ts";
import { type Executor, type Job, openRepository } from "../job.ts";
import { runCommandTask } from "../providers/command.ts";
import type { AgentEvent, TurnResult } from "../providers/provider.ts";
import { variablesAt } from "../workspaces/place.ts";
import { placeOfTurn } from "../workspaces/shared.ts";
import { askingFor } from "./ask-person.ts";
import { steerWithMail, takeMail } from "./mail.ts";
import { launchKey, openSession } from "./open-session.ts";
import { openReporter, type Reporter } from "./reporter.ts";
import type { Session } from "./sessions.ts";
import { lostTurn, recordSuspension } from "./suspension.ts";

type TurnInput = CommandInput<"turn.run">;

/** Time for an interrupted agent to report what its turn cost, before its process is stopped. */
const interruptMs = 3000;
const resultCharacters = 4000;

async function converse(job: Job, input: TurnInput, session: Session, { report }: Reporter): Promise<TurnResult> {
  const { conversation } = session;
  const { path, branch } = placeOfTurn(job.home, input.workspaceId);
  const bounds = { policy: input.launch.policy, workspace: path, branch };
  const over = new AbortController();
  let reportedSession: string | undefined;

  function emit(event: AgentEvent): void {
    if (event.type === "log")
      job.log(event.kind, event.kind === "result" ? clip(event.text, resultCharacters) : event.text);
    if (event.type === "usage") report({ usage: event.usage });
    if (event.type === "notice") {
      job.log("note", event.text);
      report({ notice: clip(event.text, 1000) });
    }
    if (event.type === "session" && event.sessionId !== reportedSession) {
      session.briefed = true;
      reportedSession = event.sessionId;
      report({ sessionId: event.sessionId });
    }
  }

  function interrupt(): void {
    conversation.interrupt();
    const timer = setTimeout(() => void conversation.close(), interruptMs);
    over.signal.addEventListener("abort", () => clearTimeout(timer));
  }

  const prompt = paragraphs(!session.briefed && input.brief, input.message, await takeMail(job, input.turnId));
  // The mail that this turn was for has been read some other way.
  if (prompt === "") return { outcome: "succeeded", text: "" };

  job.signal.throwIfAborted();
  job.signal.addEventListener("abort", interrupt, { signal: over.signal });
  job.log("prompt", prompt);

  const result = conversation.runTurn(prompt, { emit, ...askingFor(job, input.turnId, bounds, over.signal) });
  const steering = steerWithMail(job, input.turnId, conversation, over.signal);
  try {
    return await result;
  } finally {
    over.abort();
    await steering;
  }
}

async function runAgentTurn(job: Job, input: TurnInput): Promise<CommandResult<"turn.run">> {
  const { link, sessions, command } = job;
  const { turnId, workspaceId } = input;

  const kept = sessions.find(workspaceId);
  let session = kept?.conversation.isAlive() && kept.startedWith === launchKey(input) ? kept : undefined;
  if (!session) await sessions.close(workspaceId);

  const begun = await link.call("turns.begin", { turnId, needsToken: !session }, { project: command.project });
  if (begun.lost) return lostTurn(job, turnId);

  const reporter = openReporter(job, turnId);
  let result: TurnResult | undefined;
  try {
    if (!session) {
      const opened = await openSession(job, input, begun.token ?? "", begun.sessionId);
      session = opened.session;
      reporter.report({ account: opened.account });
    }

    result = await converse(job, input, session, reporter);
    job.signal.throwIfAborted();
    if (result.outcome !== "succeeded") job.log("note", result.text);
    return { ...result, text: clip(result.text, limits.messageCharacters) };
  } finally {
    // After a failure the CLI may still be retrying, and a new process sees a login that has been fixed since.
    if (result?.outcome !== "succeeded") await sessions.close(workspaceId);
    await reporter.flush();
  }
}

async function runCommandTurn(
  job: Job,
  { site, workspaceId, turnId, launch, brief }: TurnInput,
): Promise<CommandResult<"turn.run">> {
  const begun = await job.link.call("turns.begin", { turnId, needsToken: false }, { project: job.command.project });
  if (begun.lost) return lostTurn(job, turnId);

  const { path, port } = placeOfTurn(job.home, workspaceId);
  const variables = variablesAt(openRepository(job.home, site), { id: workspaceId, path, port });
  return runCommandTask(job, brief, path, { ...variables, ...launch.variables });
}

export const runTurn: Executor<"turn.run"> = (job, input) =>
  job.sessions
    .exclusively(input.workspaceId, () => {
      job.signal.throwIfAborted();
      return input.launch.provider === "command" ? runCommandTurn(job, input) : runAgentTurn(job, input);
    })
    .finally(() => recordSuspension(job, input.turnId));
