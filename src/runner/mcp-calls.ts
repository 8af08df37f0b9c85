// What the runner does with an agent's MCP call on its way to the relay and back.

import type { Reply } from "../client/send.ts";
import { MusterError } from "../protocol/errors.ts";
import { paragraphs } from "../protocol/text.ts";
import { type ToolAnswer, textAnswer, textOfAnswer } from "../protocol/tool-calls.ts";
import type { Tool } from "../protocol/tools.ts";
import { callJobTool, isJobTool, withJobTools } from "./background-jobs/over-mcp.ts";
import { callPluginTool } from "./plugins/for-agents.ts";
import type { Session } from "./turns/sessions.ts";

interface Message<Result = ToolAnswer> {
  id?: string | number;
  method?: string;
  params?: { name?: unknown; arguments?: unknown };
  result?: Result;
}

/** The relay words the refusal of what is not JSON. */
function parse<Result>(text: string): Message<Result> {
  try {
    return JSON.parse(text) ?? {};
  } catch {
    return {};
  }
}

/** MCP's revisions since 2026 require `resultType`, and the earlier ones pass over it. */
function replyWith({ id }: Message, answer: ToolAnswer): Reply {
  const body = JSON.stringify({ jsonrpc: "2.0", id, result: { ...answer, resultType: "complete" } });
  return { status: 200, headers: { "content-type": "application/json" }, body };
}

/** A reply is one line of JSON, bare or as a server-sent event. */
async function changeResult<Result>(reply: Reply, change: (result: Result) => Promise<Result>): Promise<Reply> {
  const json = /^(?:data: )?(\{[^\r\n]*)/m.exec(reply.body)?.[1] ?? "";
  const message = parse<Result>(json);
  if (!message.result) return reply;

  const changed = JSON.stringify({ ...message, result: await change(message.result) });
  return { ...reply, body: reply.body.replace(json, () => changed) };
}

function withNotes(answer: ToolAnswer, ...notes: (string | undefined)[]): ToolAnswer {
  const text = paragraphs(...notes);
  return text ? { ...answer, content: [...answer.content, { type: "text", text }] } : answer;
}

/** The workbench applies the approval mode and the hooks. */
async function answerHere({ host }: Session, { params }: Message, hangUp: AbortSignal): Promise<ToolAnswer> {
  if (!host) return textAnswer("Your turn is over.", true);

  await host.hooks.settled();
  const answer = await callJobTool(host.workbench(), String(params?.name), params?.arguments ?? {}, hangUp);
  return withNotes(answer, ...host.hooks.untold.splice(0));
}

export async function relayCall(
  session: Session,
  body: string,
  hangUp: AbortSignal,
  forward: () => Promise<Reply>,
): Promise<Reply> {
  const message = parse<ToolAnswer>(body);
  if (Array.isArray(message) && message.some((each) => each?.method === "tools/call")) {
    throw new MusterError("invalid_input", "Hooks see one call at a time, so tool calls cannot be sent in a batch.");
  }

  const { host, hasJobTools, pluginTools } = session;
  if (message.method === "tools/list" && (hasJobTools || pluginTools.length > 0)) {
    return changeResult<{ tools: Tool["listing"][] }>(await forward(), async (list) => ({
      ...list,
      tools: [...(hasJobTools ? withJobTools(list.tools) : list.tools), ...pluginTools],
    }));
  }
  if (message.method !== "tools/call") return forward();
  if (hasJobTools && isJobTool(String(message.params?.name)))
    return replyWith(message, await answerHere(session, message, hangUp));
  if (!host) return forward();

  const use = { name: String(message.params?.name), input: message.params?.arguments ?? {}, actions: [] };
  await host.hooks.settled();
  const refusal = await host.hooks.before(use);
  if (refusal !== undefined) return replyWith(message, textAnswer(refusal, true));

  const isPlugins = pluginTools.some(({ name }) => name === use.name);
  const reply = isPlugins
    ? replyWith(message, await callPluginTool(host, use.name, use.input, hangUp))
    : await forward();

  return changeResult<ToolAnswer>(reply, async (answer) => {
    const said = await host.hooks.after(use, { text: textOfAnswer(answer), failed: answer.isError });
    return withNotes(answer, ...host.hooks.untold.splice(0), said);
  });
}
