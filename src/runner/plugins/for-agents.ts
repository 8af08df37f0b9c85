// A spawned agent has plugins' tools among those of Muster's MCP server, so every provider gets them alike.

import { sandboxAround } from "../../local/sandbox/folder.ts";
import type { CommandInput } from "../../protocol/commands.ts";
import { explain } from "../../protocol/errors.ts";
import { clip, paragraphs } from "../../protocol/text.ts";
import { type ToolAnswer, textAnswer } from "../../protocol/tool-calls.ts";
import { type Job, openRepository } from "../job.ts";
import { lookupIn } from "../profiles/lookup.ts";
import { pinProfile } from "../profiles/pin.ts";
import type { TurnHost } from "../providers/provider.ts";
import type { Output } from "../tools/tool.ts";
import { placeOfTurn } from "../workspaces/shared.ts";
import { type Offer, offerOfPlugins } from "./offer.ts";

const longestOutput = 60_000;

export async function offerForTurn(job: Job, { site, workspaceId, launch }: CommandInput<"turn.run">): Promise<Offer> {
  const repository = openRepository(job.home, site);
  const lookup = lookupIn(job.home, repository, repository.environment);

  return offerOfPlugins(job, {
    checkout: repository.checkout,
    variables: lookup.variables,
    roleFrom: launch.profile && pinProfile(lookup, workspaceId, launch.profile).plugin,
    isSandboxed: sandboxAround(placeOfTurn(job.home, workspaceId).path) !== undefined,
  });
}

async function run(host: TurnHost, name: string, input: unknown, hangUp: AbortSignal): Promise<Output> {
  const { tools, absences } = await host.plugins();
  const tool = tools.find(({ listing }) => listing.name === name);
  if (!tool)
    return { text: paragraphs(`The tool ${name} has been taken away. Do without it.`, ...absences), failed: true };

  const prepared = await tool.prepare(input, host.workbench());
  for (const action of prepared.actions) {
    const permission = await host.permit(action);
    if (!permission.allowed) return { text: permission.reason, failed: true };
  }

  // The person may have approved it long after the agent gave up and went on.
  hangUp.throwIfAborted();
  return prepared.run();
}

export async function callPluginTool(
  host: TurnHost,
  name: string,
  input: unknown,
  hangUp: AbortSignal,
): Promise<ToolAnswer> {
  try {
    const { text, images = [], failed = false } = await run(host, name, input, hangUp);
    return { content: [{ type: "text", text: clip(text, longestOutput) }, ...images], isError: failed };
  } catch (error) {
    return textAnswer(explain(error), true);
  }
}
