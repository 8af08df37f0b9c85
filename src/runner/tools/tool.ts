// What a workspace tool is, and what it is given.

import type { z } from "zod";
import type { Git } from "../../local/git.ts";
import { section } from "../../protocol/fields.ts";
import { parseInput } from "../../protocol/problems.ts";
import type { ToolAnswer, ToolContent } from "../../protocol/tool-calls.ts";
import { toolSchemaOf } from "../../protocol/tool-schema.ts";
import type { Tool } from "../../protocol/tools.ts";
import type { FileEdit } from "../../protocol/views.ts";
import type { Job, Repository } from "../job.ts";
import type { Action, Bounds } from "../permissions/action.ts";
import type { TurnHost } from "../providers/provider.ts";
import type { LaunchVariables } from "../repositories/checkouts.ts";

export interface ToolCall {
  name: string;
  input: unknown;
  /** Ties the call to its result in the log. */
  id: string;
}

export interface Output {
  text: string;
  images?: Extract<ToolContent, { type: "image" }>[];
  failed?: boolean;
  /** The files that it changed, for the log. */
  edits?: FileEdit[];
  /** If the text is too long for a page, its end is shown as well as its start. */
  endMatters?: boolean;
}

/** A workspace, as its tools see it. */
export interface Workbench extends Bounds {
  /** Its signal ends a call, and its log is the activity log. */
  job: Job;
  workspaceId: string;
  repository: Repository;
  /** git in the workspace. Its variables are those that any process there is given. */
  git: Git;
  /** What a spawned agent's commands are given besides. */
  launch?: LaunchVariables | undefined;
  permit: TurnHost["permit"];
  tools: WorkspaceTool[];
  /** For a host: the plugins whose tools it does not have, and why. */
  absences?: string[];
  /** For a tool that is made of others. */
  call(call: ToolCall): Promise<ToolAnswer>;
}

/** Otherwise it is a spawned agent, which has been told of its task and of how to hand it in. */
export function isForHost({ job }: Workbench): boolean {
  return job.command.type === "tool.call";
}

/** A call whose arguments have been checked. */
export interface PreparedCall {
  /** What follows the tool's name in the log. */
  subject: string;
  /** What the approval mode must allow. */
  actions: Action[];
  run(): Promise<Output>;
}

export interface WorkspaceTool {
  /** A tool that is not marked `readOnlyHint` is never run twice for one call. */
  listing: Tool["listing"];
  prepare(input: unknown, bench: Workbench): Promise<PreparedCall>;
}

interface Definition<Shape extends z.ZodRawShape, Input> {
  name: string;
  description: string;
  readOnly?: boolean;
  input: Shape;
  subject?(input: Input): string;
  actions?(input: Input, bench: Workbench): Action[] | Promise<Action[]>;
  /** Whatever it throws becomes the result. */
  run(input: Input, bench: Workbench): Promise<Output | string> | Output | string;
}

export function defineTool<Shape extends z.ZodRawShape>(
  definition: Definition<Shape, z.output<z.ZodObject<Shape>>>,
): WorkspaceTool {
  const { name, description, readOnly = false, subject, actions, run } = definition;
  const schema = section(definition.input);
  let inputSchema: Tool["listing"]["inputSchema"] | undefined;

  return {
    get listing() {
      inputSchema ??= toolSchemaOf(schema);
      return { name, description, inputSchema, annotations: { readOnlyHint: readOnly } };
    },

    async prepare(given, bench) {
      const input = parseInput(schema, given);
      return {
        subject: subject?.(input) ?? "",
        actions: (await actions?.(input, bench)) ?? [],
        async run() {
          const output = await run(input, bench);
          return typeof output === "string" ? { text: output } : output;
        },
      };
    },
  };
}
