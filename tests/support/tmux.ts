// A person's terminal windows, on a tmux server of the test's own.

import { execFileSync } from "node:child_process";
import { expect, onTestFinished } from "vitest";
import which from "which";
import { listProcesses, signalProcess } from "../../src/local/process-table.ts";

export const tmuxProgram = which.sync("tmux", { nothrow: true });

export function startTmux(machine) {
  // All that the windows start inherits this, and is known by it when the test ends.
  const marker = machine.path("tmux.sock");
  const env = { ...machine.env, LANG: "C.UTF-8", TEST_TMUX: marker };
  const tmux = (...args) =>
    execFileSync(tmuxProgram, ["-S", marker, "-f", "/dev/null", ...args], { env, encoding: "utf8", stdio: "pipe" });
  const screens = [];

  onTestFinished(async ({ task }) => {
    if (task.result?.state === "fail") for (const screen of screens) console.error(screen());
    const started = () => listProcesses().filter((process) => process.hasVariable(`TEST_TMUX=${marker}`));
    for (const process of started()) signalProcess(process, "SIGKILL");
    await expect.poll(started).toEqual([]);
  });

  return function open(name, command) {
    tmux("new-session", "-d", "-s", name, "-x", "160", "-y", "50", "-c", machine.repository, "env", ...command);
    tmux("set-option", "-t", name, "remain-on-exit", "on");
    const screen = () => tmux("capture-pane", "-p", "-t", name);
    const shows = (text) => expect.poll(screen).toMatch(text);
    screens.push(screen);

    return {
      shows,
      press: (key) => tmux("send-keys", "-t", name, key),
      /** A paste, because a CLI takes an Enter that follows fast typing for part of the text. */
      async submit(text) {
        tmux("set-buffer", text);
        tmux("paste-buffer", "-p", "-t", name);
        await shows(text);
        tmux("send-keys", "-t", name, "Enter");
      },
    };
  };
}
