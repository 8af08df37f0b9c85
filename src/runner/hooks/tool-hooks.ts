// The hooks around a tool call, in the same terms whoever makes the call.

import { existsSync } from "node:fs";
import { relative, resolve } from "node:path";
import { isWithin } from "../../local/paths.ts";
import { paragraphs } from "../../protocol/text.ts";
import type { Action } from "../permissions/action.ts";
import type { Workbench } from "../tools/tool.ts";
import { type Occasion, runHooks } from "./run-hooks.ts";

export interface ToolUse {
  /** As its caller knows it. */
  name: string;
  input: unknown;
  actions: Action[];
}

export interface ToolResult {
  text: string;
  failed?: boolean | undefined;
}

type Setting = Pick<Workbench, "job" | "repository" | "workspace" | "git">;

function pathsOf({ input, actions }: ToolUse): string[] {
  const acted = actions.flatMap((action) => {
    if (action.kind === "edit") return action.paths;
    return action.kind === "tool" ? (action.reads ?? []) : [];
  });
  const { path } = (input ?? {}) as { path?: unknown };
  return acted.length === 0 && typeof path === "string" ? [path] : acted;
}

function occasionOf({ workspace, git }: Setting, use: ToolUse): Required<Occasion> {
  const { name, input, actions } = use;
  const command = actions.find((action) => action.kind === "command")?.command;
  const isEdit = actions.some(({ kind }) => kind === "edit");
  const tool = command !== undefined ? "shell" : isEdit ? "edit" : name.toLowerCase();
  const paths = pathsOf(use)
    .map((path) => resolve(workspace, path))
    .map((path) => (isWithin(workspace, path) ? relative(workspace, path) || "." : path));

  return {
    facts: { tool, name, command, workspace, input: input ?? {} },
    tools: [tool, name],
    paths: [...new Set(paths)],
    workspace: git,
  };
}

/** Returns why the call may not go ahead, if it may not. */
export function beforeTool(setting: Setting, use: ToolUse): Promise<string | undefined> {
  return runHooks(setting.job, setting.repository, "beforeTool", occasionOf(setting, use));
}

/** Returns what the caller is to be told, if anything. */
export async function afterTool(setting: Setting, use: ToolUse, result: ToolResult): Promise<string | undefined> {
  const { job, repository, workspace } = setting;
  const { failed = false, text } = result;
  const before = occasionOf(setting, use);
  const occasion = { ...before, facts: { ...before.facts, result: { text, failed } } };

  const isLeft = (path: string): boolean => !path.startsWith("/") && existsSync(resolve(workspace, path));
  const edited = before.facts.tool === "edit" && !failed ? before.paths.filter(isLeft) : [];
  const lint = edited.length > 0 && (await runHooks(job, repository, "afterEdit", { ...occasion, paths: edited }));
  return paragraphs(lint, await runHooks(job, repository, "afterTool", occasion)) || undefined;
}
