// The tools that `muster mcp` can list.

import type { z } from "zod";
import { name, section, text } from "../../protocol/fields.ts";
import { parseInput } from "../../protocol/problems.ts";
import { toolSchemaOf } from "../../protocol/tool-schema.ts";
import { type Invoke, type Tool, toolsFor } from "../../protocol/tools.ts";
import type { Attachment } from "./attachment.ts";

export interface ToolSet {
  tools: Tool[];
  /** For tools that only the relay can list. */
  onRequest?: { list(): Promise<Tool["listing"][]>; find(name: string): Tool };
  /** The page that a host with MCP Apps draws. */
  readCard?(): Promise<string>;
  /** In place of the usual ones. */
  instructions?: string;
  inboxTool: string;
  replyTool: string;
}

/** A tool that is not one operation, and so checks its own input. */
export function defineTool<Shape extends z.ZodRawShape>(
  listing: { name: string; description: string; readOnly?: boolean },
  shape: Shape,
  run: (input: z.output<z.ZodObject<Shape>>, invoke: Invoke) => Promise<unknown>,
): Tool {
  const input = section(shape);
  const annotations = listing.readOnly ? { readOnlyHint: true } : undefined;

  return {
    listing: { name: listing.name, description: listing.description, inputSchema: toolSchemaOf(input), annotations },
    run: (args, invoke) => run(parseInput(input, args), invoke),
  };
}

export function musterTools(attachment: Attachment): ToolSet {
  const naming = defineTool(
    { name: "relay_name", description: "Show your name, or take another. Mail to the former name does not follow." },
    { name: name.toLowerCase().optional(), about: text(1000).optional().describe("What you are for.") },
    async ({ name: wanted, about }) => {
      const chosen = wanted ?? (await attachment.whoAmI()).name;
      const identity = await attachment.register({ name: chosen, exact: true, ...(about && { about }) });
      return { name: identity.name, project: identity.project };
    },
  );

  return { tools: [...toolsFor("lead"), naming], inboxTool: "relay_inbox", replyTool: "relay_send_message" };
}
