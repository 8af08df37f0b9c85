// What the runner and the process of its own agent say to each other, one JSON object a line.

import type { ModelMessage } from "ai";
import type { Endpoint } from "../../../local/model-endpoint.ts";
import type { McpServer } from "../../../local/profiles/mcp-servers.ts";
import type { Action } from "../../permissions/action.ts";
import type { AgentEvent, Permission } from "../provider.ts";

export interface ToolSpec {
  name: string;
  description: string;
  inputSchema: object;
}

export interface ToolCall {
  callId: string;
  name: string;
  input: Record<string, unknown>;
}

export interface ToolOutput {
  text: string;
  images?: { data: string; mimeType: string }[] | undefined;
  failed?: boolean | undefined;
}

export interface Setup {
  endpoint: Endpoint;
  model: string;
  effort: string | null;
  instructions: string;
  /** Those that the runner executes. */
  tools: ToolSpec[];
  mcpServers: Record<string, McpServer>;
  history: ModelMessage[];
}

export interface TurnEnd {
  outcome: "succeeded" | "failed" | "interrupted";
  text: string;
  /** Whether the text is the model server's. */
  fromModel?: boolean;
}

export interface LoopMethods {
  open(setup: Setup): Promise<void>;
  prompt(text: string): Promise<TurnEnd>;
  compact(): Promise<TurnEnd>;
  steer(text: string): Promise<boolean>;
  interrupt(): Promise<void>;
}

export interface RunnerMethods {
  emit(event: AgentEvent): Promise<void>;
  /** Adds to the stored conversation or, with `anew`, replaces it. */
  store(change: { messages: ModelMessage[]; anew: boolean }): Promise<void>;
  callTool(call: ToolCall): Promise<ToolOutput>;
  permit(action: Action): Promise<Permission>;
}

export interface Request<Methods> {
  id: string;
  method: keyof Methods;
  argument?: unknown;
}

export interface Reply {
  id: string;
  result?: unknown;
  error?: string;
}

export async function answer<Methods>(methods: Methods, { id, method, argument }: Request<Methods>): Promise<Reply> {
  try {
    return { id, result: await (methods[method] as (argument: unknown) => unknown).call(methods, argument) };
  } catch (error) {
    return { id, error: error instanceof Error ? error.message : String(error) };
  }
}
