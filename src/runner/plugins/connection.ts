// A source of tools is a plugin's module or one of its MCP servers. This is how the runner sees either.

import type { Variables } from "../../local/environment.ts";
import type { Plugin } from "../../local/extensions/plugins.ts";
import type { Program, Supervised } from "../processes/supervisor.ts";
import type { Output, Workbench } from "../tools/tool.ts";

export interface SourceTool {
  /** As its source knows it. */
  name: string;
  description: string;
  inputSchema: object;
}

export interface Connection {
  tools: SourceTool[];
  /** It rejects once the signal fires. */
  call(tool: string, input: unknown, bench: Workbench, signal: AbortSignal): Promise<Output>;
}

export interface Connecting {
  plugin: Plugin;
  variables: Variables;
  /** Starts a process whose end is the end of the connection. */
  start(program: Pick<Program, "command" | "args" | "variables">): Supervised["child"];
  /** Ends a connection that has no process whose end would. */
  lose(why: string): void;
  /** Fires when the connection is over. */
  closed: AbortSignal;
}
