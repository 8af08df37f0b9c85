// What a profile's file says, in Muster's format or in that of Claude Code's subagents.

import { z } from "zod";
import { approvalMode, flag, listOf, name, providerName, section, tags, text } from "../../protocol/fields.ts";
import { invalidInput } from "../../protocol/problems.ts";
import type { ProfileView } from "../../protocol/profiles.ts";
import { labels } from "../../protocol/runners.ts";
import { clip, firstLine } from "../../protocol/text.ts";
import { parseYaml } from "../yaml-file.ts";
import { splitFrontMatter } from "./front-matter.ts";
import { type McpServer, mcpServers } from "./mcp-servers.ts";
import { keptTools, toolNames } from "./tools.ts";

export interface Profile extends ProfileView {
  role: string;
  tools: string[] | null;
  mcpServers: Record<string, McpServer>;
}

export type Format = "muster" | "claude";
type Contents = Omit<Profile, "name" | "source">;

/** An agent pays for its role in every request. */
const mostKibibytes = 48;
const descriptionCharacters = 1000;
const claudeModel = /^(claude-|(sonnet|opus|opusplan|haiku|fable)(\[1m\])?$)/i;

const common = {
  name: text(200).optional(),
  description: z.string().optional(),
  model: text(200)
    .transform((model) => (claudeModel.test(model) ? model.toLowerCase() : model))
    .transform((model) => (model.toLowerCase() === "inherit" ? undefined : model))
    .optional(),
  effort: name.toLowerCase().optional(),
  tools: toolNames.optional(),
  disallowedTools: toolNames.optional(),
  mcpServers: mcpServers.default({}),
};

const words = listOf(z.string()).transform((entries): string | string[] => entries.join(",").match(/[^\s,]+/g) ?? []);

const musterSettings = section({
  ...common,
  provider: providerName.optional(),
  approvalMode: approvalMode.optional(),
  tags: words.pipe(tags).optional(),
  runsOn: words.pipe(labels).optional(),
  lead: flag.default(false),
});

const claudeSettings = z.object({ ...common, permissionMode: z.string().optional() });

function commonContents(settings: z.output<z.ZodObject<typeof common>>, role: string, file: string): Contents {
  if (role === "" && !settings.description?.trim()) {
    throw invalidInput([`${file}:1: It has no role and no description. Write the role below the front matter.`]);
  }

  const description = settings.description?.replace(/\s+/g, " ").trim() || firstLine(role.replace(/^#+/, ""), 200);
  return {
    description: clip(description, descriptionCharacters),
    lead: false,
    role,
    tools: keptTools(settings.tools, settings.disallowedTools),
    mcpServers: settings.mcpServers,
  };
}

function parseMusters(source: string, file: string): Contents {
  const keys = Object.keys(musterSettings.shape);
  const { yaml, body } = splitFrontMatter(source, file, { keys, ignoresOthers: false });
  const { value } = parseYaml(yaml, file, musterSettings);
  const { provider, model, effort } = value;
  const isClaudes = provider === undefined && claudeModel.test(model ?? "");

  return {
    ...commonContents(value, body, file),
    ...(isClaudes ? { claude: { model, effort } } : { provider, model, effort }),
    approvalMode: value.approvalMode,
    tags: value.tags,
    runsOn: value.runsOn,
    lead: value.lead,
  };
}

function parseClaudes(source: string, file: string): Contents {
  const keys = Object.keys(claudeSettings.shape);
  const { yaml, body } = splitFrontMatter(source, file, { keys, ignoresOthers: true });
  const { value } = parseYaml(yaml, file, claudeSettings);
  const { model, effort } = value;

  return {
    ...commonContents(value, body, file),
    ...((model ?? effort) && { claude: { model, effort } }),
    // The other modes grant rights, and the file was written for a session that someone watches.
    ...(value.permissionMode?.toLowerCase() === "plan" && { approvalMode: "read-only" }),
  };
}

/** `file` is what messages call it. `source` has LF line ends. */
export function parseProfile(source: string, file: string, format: Format): Contents {
  if (Buffer.byteLength(source) > mostKibibytes * 1024) {
    throw invalidInput([`${file}: It is over ${mostKibibytes} KiB. Move the details to a file that the role names.`]);
  }
  if (source.includes("\0")) throw invalidInput([`${file}: It holds NUL bytes. Save it as UTF-8 text.`]);
  return (format === "claude" ? parseClaudes : parseMusters)(source, file);
}
