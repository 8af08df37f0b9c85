import { stripVTControlCharacters } from "node:util";
import { spawn } from "@lydell/node-pty";
import { expect, onTestFinished } from "vitest";
import { program } from "./machine.ts";

/** Runs the CLI on a real terminal. */
export function inTerminal(machine, args, env = {}) {
  const options = { cwd: machine.repository, env: { ...machine.env, ...env }, name: "xterm", cols: 200, rows: 40 };
  const pty = spawn(process.execPath, [program, ...args], options);
  let raw = "";
  let exitCode: number | undefined;
  pty.onData((data) => {
    raw += data;
  });
  pty.onExit((exit) => {
    exitCode = exit.exitCode;
  });
  onTestFinished(() => exitCode === undefined && pty.kill("SIGKILL"));

  return {
    raw: () => raw,
    type: (keys) => pty.write(keys),
    shows: (text) => expect.poll(() => stripVTControlCharacters(raw)).toMatch(text),
    exitsWith: (code) => expect.poll(() => exitCode).toBe(code),
  };
}
