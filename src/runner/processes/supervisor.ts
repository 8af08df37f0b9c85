// Starts processes and makes sure that none outlives its purpose, even if the runner is killed.

import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { readdirSync, rmSync } from "node:fs";
import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Variables } from "../../local/environment.ts";
import { readRecord, writeRecord } from "../../local/files.ts";
import type { Home } from "../../local/home.ts";
import { identify, listProcesses, type ProcessIdentity, signalProcess } from "../../local/process-table.ts";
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

/** Every descendant inherits this, so one that has left its group and lost its parent is still found. */
const markerName = "MUSTER_PROCESS";
const graceMs = 3000;
const giveUpMs = 10_000;

/** The process, its group, all that carry its marker, and the descendants of those. */
function findFamily(id: string, known: ProcessIdentity[], groupId: number | undefined): ProcessIdentity[] {
  const all = listProcesses().filter(({ pid }) => pid !== process.pid);
  const family = new Set(
    all.filter(
      (candidate) =>
        candidate.groupId === groupId ||
        known.some(({ pid, startTime }) => pid === candidate.pid && startTime === candidate.startTime) ||
        candidate.hasVariable(`${markerName}=${id}`),
    ),
  );

  for (const member of family) {
    for (const candidate of all) if (candidate.parentPid === member.pid) family.add(candidate);
  }
  return [...family];
}

async function stopFamily(id: string, leader: ProcessIdentity | undefined, ownsGroup: boolean): Promise<void> {
  const startedAt = performance.now();
  // A group's id is not reused while it has members, so it is trusted only while the leader is known to be ours.
  const isOurs = ownsGroup || (leader && identify(leader.pid)?.startTime === leader.startTime);
  const groupId = isOurs ? leader?.pid : undefined;

  let family = findFamily(id, leader ? [leader] : [], groupId);
  for (const member of family) signalProcess(member, "SIGTERM");

  while (family.length > 0 && performance.now() - startedAt < giveUpMs) {
    await sleep(25);
    family = findFamily(id, family, groupId);
    if (performance.now() - startedAt < graceMs) continue;
    for (const member of family) signalProcess(member, "SIGKILL");
  }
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

    let stopping: Promise<void> | undefined;
    const stopOnce = (): Promise<void> => {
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

  /** Stops everything on record, whichever runner started it. */
  async stopAll(): Promise<void> {
    const files = readdirSync(this.#home.folder("processes")).filter((file) => file.endsWith(".json"));

    await Promise.all(
      files.map(async (file) => {
        const id = basename(file, ".json");
        const record = this.#home.record("processes", id);
        await stopFamily(id, readRecord<{ leader?: ProcessIdentity }>(record)?.leader, false);
        rmSync(record, { force: true });
      }),
    );
  }
}
