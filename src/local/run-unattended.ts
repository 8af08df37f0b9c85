// Runs a program that talks to another machine, where nobody is there to answer a prompt.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { formatDuration } from "../protocol/text.ts";
import type { Git, GitOutput } from "./git.ts";

interface Limits {
  timeoutMs: number;
  input?: string | undefined;
  signal?: AbortSignal | undefined;
}

const noPrompts = {
  GIT_TERMINAL_PROMPT: "0",
  GCM_INTERACTIVE: "never",
  SSH_ASKPASS_REQUIRE: "never",
  GH_PROMPT_DISABLED: "1",
};

/** How long a helper that outlives the program, such as a shared ssh connection, may hold its pipes open. */
const lastOutputMs = 1000;

/** A deadline that passes counts as a failure of the program. */
export async function runUnattended(
  { cwd, variables }: Pick<Git, "cwd" | "variables">,
  command: string,
  args: string[],
  { timeoutMs, input, signal }: Limits,
): Promise<GitOutput> {
  signal?.throwIfAborted();
  // In a session of its own it has no terminal, on which ssh would ask whatever the variables say.
  const child = spawn(command, args, { cwd, env: { ...variables, ...noPrompts }, detached: true });
  const output = { stdout: "", stderr: "" };
  child.stdin.on("error", () => {}).end(input);
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (chunk: string) => {
      output[name] += chunk;
    });
  }
  child.once("exit", () => {
    setTimeout(() => {
      child.stdout.destroy();
      child.stderr.destroy();
    }, lastOutputMs).unref();
  });

  function stop(): void {
    try {
      if (child.pid !== undefined) process.kill(-child.pid, "SIGKILL");
    } catch {
      // It has ended by itself.
    }
  }

  const deadline = setTimeout(() => {
    output.stderr += `\n${command} did not finish within ${formatDuration(timeoutMs)}.`;
    stop();
  }, timeoutMs);
  signal?.addEventListener("abort", stop);

  try {
    const [code] = await once(child, "close");
    signal?.throwIfAborted();
    return { code: code ?? 1, ...output };
  } finally {
    clearTimeout(deadline);
    signal?.removeEventListener("abort", stop);
  }
}
