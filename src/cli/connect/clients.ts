// The clients that `muster connect` knows, and how each keeps its MCP servers.

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import which from "which";
import type { Home } from "../../local/home.ts";
import { readHomeConfig } from "../../local/home-config.ts";
import { findProvider } from "../../local/installed-providers.ts";
import { MusterError } from "../../protocol/errors.ts";
import { type EntryPath, hasKey, readEntry, removeEntry, writeEntry } from "./json-entry.ts";
import { attempt, failure, type Program, run } from "./programs.ts";

/** How a client starts a server. An entry for a URL has no command. */
export interface Launch {
  command?: string | undefined;
  args?: string[] | undefined;
  env?: Record<string, string> | null | undefined;
}

export interface NewLaunch extends Launch {
  command: string;
  args: string[];
  env: Record<string, string>;
}

export interface Client {
  title: string;
  isInstalled: boolean;
  /** The variables that say where its settings are, which `muster mcp` needs and the client would not pass on. */
  needs?: string[];
  read(): Launch | undefined;
  write(launch: NewLaunch): void;
  remove(): void;
  /** The line in which the client says how the server is doing, if it has a way to say. */
  status?(): string | undefined;
}

const serverName = "muster";
const entryPath: EntryPath = ["mcpServers", serverName];

function onPath(name: string): Program | MusterError {
  const command = which.sync(name, { nothrow: true });
  if (command) return { name, command, args: [] };
  return new MusterError("not_found", `Cannot find the program "${name}".`, "Install it, or add its folder to PATH.");
}

function asProvider(home: Home, name: string): Program | MusterError {
  const found = findProvider(readHomeConfig(home), name);
  return found instanceof MusterError ? found : { name, command: found.command, args: found.args };
}

function required(program: Program | MusterError): Program {
  if (program instanceof MusterError) throw program;
  return program;
}

function lineOf(program: Program | MusterError, args: string[], pattern: RegExp): string | undefined {
  return program instanceof MusterError ? undefined : pattern.exec(attempt(program, args).words)?.[1]?.trim();
}

/** What the person has added to Muster's entry stays, unless the entry was for a URL. */
function over(former: { command?: unknown } | undefined, entry: object): object {
  return { ...(former?.command !== undefined && former), ...entry };
}

function envFlags({ env }: NewLaunch): string[] {
  return Object.entries(env).map(([name, value]) => `--env=${name}=${value}`);
}

function claude(home: Home): Client {
  const program = asProvider(home, "claude");
  const file = join(process.env.CLAUDE_CONFIG_DIR || homedir(), ".claude.json");
  const read = (): Launch | undefined => readEntry(file, entryPath);
  const remove = (): void => run(required(program), ["mcp", "remove", "--scope=user", serverName]);

  return {
    title: "Claude Code",
    isInstalled: !(program instanceof MusterError),
    read,
    write(launch) {
      // Without alwaysLoad the tools are hidden behind a search, and a doorbell names one that the model cannot see.
      const former = read();
      const entry = over(former, { type: "stdio", ...launch, alwaysLoad: true });
      if (former) remove();
      run(required(program), ["mcp", "add-json", "--scope=user", serverName, JSON.stringify(entry)]);
    },
    remove,
    status: () => lineOf(program, ["mcp", "get", serverName], /^\s*Status: (.*)/m),
  };
}

function codex(home: Home): Client {
  const program = asProvider(home, "codex");

  return {
    title: "Codex",
    isInstalled: !(program instanceof MusterError),
    needs: ["CODEX_HOME"],
    read() {
      const args = ["mcp", "get", serverName, "--json"];
      const { succeeded, stdout, words } = attempt(required(program), args);
      if (succeeded) return JSON.parse(stdout).transport;
      if (words.includes("No MCP server named")) return undefined;
      throw failure(required(program), args, words);
    },
    write: (launch) =>
      run(required(program), ["mcp", "add", serverName, ...envFlags(launch), "--", launch.command, ...launch.args]),
    remove: () => run(required(program), ["mcp", "remove", serverName]),
  };
}

function gemini(): Client {
  const program = onPath("gemini");
  const file = join(process.env.GEMINI_CLI_HOME || homedir(), ".gemini/settings.json");

  return {
    title: "Gemini CLI",
    isInstalled: !(program instanceof MusterError),
    read: () => readEntry(file, entryPath),
    write(launch) {
      const flags = ["--scope=user", ...envFlags(launch)];
      run(required(program), ["mcp", "add", serverName, launch.command, ...flags, "--", ...launch.args]);
    },
    remove: () => run(required(program), ["mcp", "remove", "--scope=user", serverName]),
    status() {
      const status = lineOf(program, ["mcp", "list"], /^\S+ muster: .* - (.*)/m);
      return status === "Disabled" ? "Disabled (as every server is in a folder that you have not trusted)" : status;
    },
  };
}

function opencode(): Client {
  const program = onPath("opencode");
  const path: EntryPath = ["mcp", serverName];
  const folder = join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "opencode");
  const files = ["opencode.jsonc", "opencode.json", "config.json"].map((name) => join(folder, name)).filter(existsSync);
  const file = (): string => files.find((one) => readEntry(one, path)) ?? files[0] ?? join(folder, "opencode.json");
  const stored = () => readEntry<{ command?: string[]; environment?: Record<string, string> }>(file(), path);

  return {
    title: "OpenCode",
    isInstalled: !(program instanceof MusterError),
    read() {
      const entry = stored();
      return entry && { command: entry.command?.[0], args: entry.command?.slice(1), env: entry.environment };
    },
    write: ({ command, args, env }) =>
      writeEntry(file(), path, over(stored(), { type: "local", command: [command, ...args], environment: env })),
    remove() {
      for (const one of files) removeEntry(one, path);
    },
    // OpenCode writes a "$schema" into any settings file that it reads and that has none.
    status: () =>
      [file(), ...files].every((one) => hasKey(one, "$schema"))
        ? lineOf(program, ["mcp", "list"], /^\S+ +\S+ muster (.*)/m)
        : undefined,
  };
}

function cursor(): Client {
  const folder = join(homedir(), ".cursor");
  const file = join(folder, "mcp.json");
  const read = (): Launch | undefined => readEntry(file, entryPath);

  return {
    title: "Cursor",
    isInstalled: existsSync(folder) || ["cursor", "cursor-agent"].some((name) => which.sync(name, { nothrow: true })),
    read,
    write: (launch) => writeEntry(file, entryPath, over(read(), { type: "stdio", ...launch })),
    remove: () => removeEntry(file, entryPath),
  };
}

export const clients = { claude, codex, gemini, opencode, cursor } satisfies Record<string, (home: Home) => Client>;
