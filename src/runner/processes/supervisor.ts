// Starts processes and makes sure that none outlives its purpose, even if the runner is killed.

import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Variables } from "../../local/environment.ts";
import { writeRecord } from "../../local/files.ts";
import type { Home } from "../../local/home.ts";
import { identify } from "../../local/process-table.ts";
import { graceMs, markerName, stopFamily } from "../../local/recorded-processes.ts";
import { newId } from "../../protocol/ids.ts";

export interface Program {
  command: string;
  args: string[];
  cwd: string;
  variables: Variables;
}

export interface Exit {
  code: number | null;
  /** In words, to follow the program's name: "exited with code 2". */
  how: string;
}

export interface Supervised {
  child: ChildProcessWithoutNullStreams;
  /** Resolves when the process and all that it started are gone, and its output has been read. */
  ended: Promise<Exit>;
  stop(): Promise<Exit>;
}

function exitOf(child: ChildProcessWithoutNullStreams): Promise<Exit> {
  return new Promise((resolve) => {
    child.once("error", (error) => resolve({ code: null, how: `could not start (${error.message})` }));
    child.once("exit", (code, signal) =>
      resolve({ code, how: signal ? `was killed by ${signal}` : `exited with code ${code}` }),
    );
  });
}

export class Supervisor {
  readonly #home: Home;

  constructor(home: Home) {
    this.#home = home;
  }

  start({ command, args, cwd, variables }: Program): Supervised {
    // The record comes first, so that no process exists that the next runner could not find.
    const id = newId("process");
    const record = this.#home.record("processes", id);
    writeRecord(record, {});

    const env = { ...variables, PWD: cwd, [markerName]: id };
    const child = spawn(command, args, { cwd, env, detached: true });
    // A process may close its input at any time. Its exit tells the story.
    child.stdin.on("error", () => {});
    const leader = child.pid === undefined ? undefined : (identify(child.pid) ?? { pid: child.pid, startTime: "" });
    writeRecord(record, { leader });

    let stopping: Promise<boolean> | undefined;
    const stopOnce = (): Promise<boolean> => {
      stopping ??= stopFamily(id, leader, true);
      return stopping;
    };

    const closed = new Promise((resolve) => child.once("close", resolve));
    const ended = exitOf(child).then(async (exit) => {
      await stopOnce();
      // A process that could not be found or stopped may hold the pipes open.
      await Promise.race([closed, sleep(graceMs, undefined, { ref: false })]);
      rmSync(record, { force: true });
      return exit;
    });

    return { child, ended, stop: () => stopOnce().then(() => ended) };
  }
}
