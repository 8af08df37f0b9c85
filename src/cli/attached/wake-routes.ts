// The ways in which a client that a person started can be made to take a turn.

import { execFile } from "node:child_process";
import { once } from "node:events";
import { statSync } from "node:fs";
import { connect } from "node:net";
import { promisify } from "node:util";
import type { Home } from "../../local/home.ts";

export interface WakeRoute {
  exists(): boolean;
  ring(text: string): Promise<void>;
  /** Given the `_meta` of each tool call. */
  learn?(meta: Record<string, unknown>): Promise<void>;
}

const ringMs = 30_000;

/** Claude Code gives the servers that it starts a socket. Nothing is sent back, and a repeated text is dropped. */
function claudeRoute(): WakeRoute | undefined {
  const { CLAUDE_CODE_MESSAGING_SOCKET: path, CLAUDE_CODE_MESSAGING_TOKEN: token } = process.env;
  if (!path || !token) return undefined;

  return {
    exists: () => statSync(path, { throwIfNoEntry: false })?.isSocket() === true,

    async ring(content) {
      const lines = [
        { type: "auth", token },
        { type: "user", message: { role: "user", content } },
      ];
      const socket = connect({ path, signal: AbortSignal.timeout(ringMs) }).on("error", () => {});
      socket.resume().end(lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
      await once(socket, "finish");
    },
  };
}

/** Codex says which thread a server belongs to only in a tool call. */
function codexRoute(home: Home): WakeRoute {
  let thread: string | undefined;
  let codex: { command: string; args: string[] } | undefined;

  return {
    exists: () => thread !== undefined && codex !== undefined,

    async learn({ threadId }) {
      if (typeof threadId !== "string") return;
      thread = threadId;
      if (codex) return;

      const { readHomeConfig } = await import("../../local/home-config.ts");
      const { findProvider } = await import("../../local/installed-providers.ts");
      const found = findProvider(readHomeConfig(home), "codex");
      if (found instanceof Error) throw found;
      codex = found;
    },

    async ring(text) {
      if (!codex) return;
      // The provider's `env` is for spawned agents, and may name another CODEX_HOME than the person's.
      const args = [...codex.args, "queue", `--thread=${thread}`, `--message=${text}`];
      await promisify(execFile)(codex.command, args, { timeout: ringMs, killSignal: "SIGKILL" });
    },
  };
}

/** It goes by the client, because one that was started from Claude Code's shell inherits that session's variables. */
export function wakeRouteFor(client: string, home: Home): WakeRoute | undefined {
  if (client === "claude") return claudeRoute();
  return client === "codex" ? codexRoute(home) : undefined;
}
