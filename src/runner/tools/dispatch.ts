// The path that every call of a workspace tool takes: arguments, hooks, approval mode, the tool, paging and the log.

import { explain, MusterError } from "../../protocol/errors.ts";
import { suggest } from "../../protocol/suggest.ts";
import { clip, paragraphs } from "../../protocol/text.ts";
import type { ToolAnswer } from "../../protocol/tool-calls.ts";
import { afterTool, beforeTool, type ToolUse } from "../hooks/tool-hooks.ts";
import { firstPage } from "./pages.ts";
import type { Output, PreparedCall, ToolCall, Workbench } from "./tool.ts";

const loggedCharacters = 4000;

async function prepare(bench: Workbench, { name, input }: ToolCall): Promise<PreparedCall> {
  const tool = bench.tools.find(({ listing }) => listing.name === name);
  if (tool) return tool.prepare(input, bench);

  const names = bench.tools.map(({ listing }) => listing.name);
  throw new MusterError(
    "not_found",
    `There is no tool "${name}".`,
    paragraphs(suggest(name, names), ...(bench.absences ?? [])),
  );
}

/** The hooks come first, so that the person is not asked about what a hook would refuse. */
async function findRefusal(bench: Workbench, use: ToolUse): Promise<string | undefined> {
  const refusal = await beforeTool(bench, use);
  if (refusal !== undefined) return refusal;

  for (const action of use.actions) {
    const permission = await bench.permit(action);
    if (!permission.allowed) return permission.reason;
  }
  return undefined;
}

async function carryOut(bench: Workbench, { name, input }: ToolCall, prepared: PreparedCall): Promise<Output> {
  const use = { name, input, actions: prepared.actions };
  const refusal = await findRefusal(bench, use);
  if (refusal !== undefined) return { text: refusal, failed: true };

  bench.job.signal.throwIfAborted();
  const output = await prepared.run().catch(failure);

  // The tool has had its effect, so a hook that is cut short must not make the call look failed.
  const note = await afterTool(bench, use, output).catch(explain);
  return note === undefined ? output : { ...output, text: paragraphs(output.text, note) };
}

function failure(error: unknown): Output {
  return { text: explain(error), failed: true };
}

/** A failure is an answer that the model can read. It rejects only once the job's signal has fired. */
export async function dispatch(bench: Workbench, call: ToolCall): Promise<ToolAnswer> {
  const { log, signal } = bench.job;
  const prepared = await prepare(bench, call).catch(failure);
  log("tool", `${call.name} ${"run" in prepared ? prepared.subject : ""}`.trim(), { callId: call.id });

  const output = "run" in prepared ? await carryOut(bench, call, prepared).catch(failure) : prepared;
  const { images = [], failed = false, edits } = output;
  log("result", clip(output.text, loggedCharacters), { callId: call.id, failed, edits });
  if (failed) signal.throwIfAborted();

  return { content: [{ type: "text", text: firstPage(bench, output) }, ...images], isError: failed };
}
