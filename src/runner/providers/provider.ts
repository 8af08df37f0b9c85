// The interface behind which every agent CLI is driven.

import type { Variables } from "../../local/environment.ts";
import type { Home } from "../../local/home.ts";
import type { InstalledProvider } from "../../local/installed-providers.ts";
import type { McpServer } from "../../local/profiles/mcp-servers.ts";
import type { Grants } from "../../local/sandbox/confine.ts";
import type { CommandResult, Launch } from "../../protocol/commands.ts";
import type { Capabilities } from "../../protocol/providers.ts";
import type { WindowSample } from "../../protocol/quota.ts";
import type { Reading } from "../../protocol/usage.ts";
import type { LogEntry, ToolFacts } from "../../protocol/views.ts";
import type { MirrorBriefing } from "../context-mirror/wording.ts";
import type { TurnHooks } from "../hooks/turn-hooks.ts";
import type { Action, Bounds } from "../permissions/action.ts";
import type { Offer as PluginOffer } from "../plugins/offer.ts";
import type { Supervisor } from "../processes/supervisor.ts";
import type { Workbench } from "../tools/tool.ts";

export type AgentEvent =
  | ({ type: "log"; kind: LogEntry["kind"]; text: string } & ToolFacts)
  /** The provider has stored the prompt, so the conversation can be resumed under this id. */
  | { type: "session"; sessionId: string }
  /** The turn's total so far. */
  | { type: "usage"; readings: Reading[] }
  /** The one that answers the agent itself. */
  | { type: "model"; model: string }
  /** How full the account's usage windows are. */
  | { type: "quota"; samples: WindowSample[] }
  /** The tokens in the model's context, and how many it can hold. */
  | { type: "context"; used: number; size: number | null }
  /** The conversation was compacted, whether Muster asked for that or not. */
  | { type: "compacted" }
  /** Something that the person should see as it happens. */
  | { type: "notice"; text: string };

export type Permission = { allowed: true } | { allowed: false; reason: string };

export type TurnResult = CommandResult<"turn.run">;

/** What a provider can call on during a turn. */
export interface TurnHost {
  emit(event: AgentEvent): void;
  /** May wait for the person. */
  permit(action: Action): Promise<Permission>;
  /** Returns the person's answer, or words that say why there is none. */
  ask(question: string, choices: string[]): Promise<string>;
  /** For a provider that has no tools of its own. */
  workbench(): Workbench;
  /** For the calls of its own tools. */
  hooks: TurnHooks;
  /** As they are now, which may not be as they were when its process started. */
  plugins(): Promise<PluginOffer>;
}

export interface Briefing {
  /** For the system prompt. */
  instructions: string;
  /** The provider's own tools that the agent keeps, by Claude Code's names. Null keeps them all. */
  tools: string[] | null;
  /** In addition to Muster's and the person's. */
  mcpServers: Record<string, McpServer>;
  /** Its mirror of the project's context, which it may read, and the skills there. */
  mirror: MirrorBriefing;
  /** Hooks are to see its calls, so it should ask even where its approval mode allows everything. */
  hasHooks: boolean;
}

/** What it takes to run a provider's program. */
export interface Setting {
  /** Where it starts, if not at the top of its worktree. */
  folder?: string | undefined;
  home: Home;
  supervisor: Supervisor;
  cli: InstalledProvider;
  variables: Variables;
  /** Set in a sandbox. */
  grants?: Grants;
  launch: Pick<Launch, "provider">;
  bounds: Pick<Bounds, "workspace">;
}

export interface Start extends Setting {
  briefing: Briefing;
  launch: Launch;
  bounds: Bounds;
  /** The workspace's own folder of git data, and the one that all worktrees share. */
  git: { own: string; shared: string; checkout: string };
  /** Whether a sandbox lets commands reach the network. */
  network: boolean;
  mcp: { url: string; token: string };
  /** The conversation to continue. */
  resume: string | null;
}

/** One agent in one process. */
export interface Conversation {
  /** Final once it is open. */
  readonly capabilities: Capabilities;
  /** Resolves, with the account that pays, once the CLI can take a turn. Rejects in the CLI's own words. */
  open(): Promise<{ account: string | undefined }>;
  /** A crash is the outcome `interrupted`. */
  runTurn(prompt: string, host: TurnHost): Promise<TurnResult>;
  /** Adds text to the running turn. Resolves with false if the turn ended too soon to get it. */
  steer(text: string): Promise<boolean>;
  /** Summarises the conversation to make room in it. No turn may be running. */
  compact(host: TurnHost): Promise<TurnResult>;
  /** Asks the running turn to end. */
  interrupt(): void;
  isAlive(): boolean;
  close(): Promise<void>;
}

export type Provider = (start: Start) => Conversation;

/** What a provider says about itself. */
export interface Offer {
  models: string[];
  efforts: string[];
  resumes: boolean;
}

/** A process that is started only to be asked for its offer. It calls no model. */
export interface Survey {
  offer: Promise<Offer>;
  close(): Promise<void>;
}

/** The model to ask the provider for, with an alias from config.yaml replaced. */
export function modelOf({ cli: { aliases = {} }, launch: { model } }: Start): string | null {
  return model !== null && Object.hasOwn(aliases, model) ? (aliases[model] ?? model) : model;
}

/** The name of Muster's MCP server in a provider's tool names. */
export const mcpServerName = "muster";
/** A call is held for as long as the relay is away, and that can be all night. */
export const mcpTimeoutMs = 24 * 3_600_000;
