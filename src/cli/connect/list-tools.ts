// Starts a configured server as a client would, and asks it for its tools.

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { explain, MusterError } from "../../protocol/errors.ts";
import { clipStart } from "../../protocol/text.ts";
import { version } from "../../protocol/version.ts";
import type { Launch } from "./clients.ts";
import { checkVariables } from "./programs.ts";

const answerMs = 30_000;
const hello = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "muster", version } };

export async function listTools({ command = "", args = [], env }: Launch): Promise<string[]> {
  // Some clients pass on no more than this.
  const { PATH, HOME } = process.env;
  const server = spawn(command, args, {
    env: { PATH, HOME, ...env, ...checkVariables },
    timeout: answerMs,
    killSignal: "SIGKILL",
  });

  let failure = "";
  server.on("error", (error) => {
    failure = explain(error);
  });
  server.stdin.on("error", () => {});
  const complaints = text(server.stderr);
  const send = (message: object): boolean => server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);

  try {
    send({ id: "hello", method: "initialize", params: hello });
    for await (const line of createInterface(server.stdout)) {
      const { id, result } = JSON.parse(line);
      if (id === "tools" && result?.tools.length > 0) return result.tools.map(({ name }: { name: string }) => name);
      if (id !== "hello") break;

      send({ method: "notifications/initialized" });
      send({ id: "tools", method: "tools/list" });
    }
  } finally {
    server.stdin.end();
  }

  const words = clipStart((await complaints).trim() || failure, 1000);
  const hint = `Run it by hand to see why: ${[command, ...args].join(" ")}`;
  throw new MusterError("wrong_state", `The entry is there, but its server listed no tools. ${words}`.trim(), hint);
}
