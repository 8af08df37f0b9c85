// Sends logs to the relay in chunks and in order, without making any agent wait for it.

import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "../protocol/commands.ts";
import { newId } from "../protocol/ids.ts";
import { clip } from "../protocol/text.ts";
import type { LogEntry } from "../protocol/views.ts";
import type { RelayLink } from "./relay-link.ts";

export type WriteLog = (kind: LogEntry["kind"], text: string) => void;

export interface CommandLog {
  write: WriteLog;
  /** Resolves when all that was written is stored. */
  flush(): Promise<void>;
}

const gatherMs = 100;
const entryCharacters = 100_000;
/** JSON can spell a character in six bytes, and a chunk must fit in one body. */
const chunkCharacters = 500_000;
/** This also bounds the memory that a command's log can take while the relay is away. */
const commandCharacters = 20_000_000;
/** What an entry weighs besides its text. */
const entryOverhead = 100;

function takeChunk(waiting: LogEntry[]): LogEntry[] {
  let size = 0;
  const overflow = waiting.findIndex(({ text }) => {
    size += text.length + entryOverhead;
    return size > chunkCharacters;
  });
  return waiting.splice(0, overflow === -1 ? waiting.length : overflow);
}

export function openCommandLog(link: RelayLink, command: Command, onError: (error: unknown) => void): CommandLog {
  const waiting: LogEntry[] = [];
  let written = 0;
  let sending = Promise.resolve();
  let gathering = false;

  async function sendWaiting(): Promise<void> {
    while (waiting.length > 0) {
      const chunk = { commandId: command.id, chunkId: newId("chunk"), entries: takeChunk(waiting) };
      await link.call("logs.append", chunk, { project: command.project }).catch(onError);
    }
  }

  function flush(): Promise<void> {
    sending = sending.then(sendWaiting);
    return sending;
  }

  async function flushSoon(): Promise<void> {
    gathering = true;
    await sleep(gatherMs);
    gathering = false;
    await flush();
  }

  function write(kind: LogEntry["kind"], text: string): void {
    if (written > commandCharacters || text === "") return;

    const at = new Date().toISOString();
    const kept = clip(text, entryCharacters);
    waiting.push({ at, kind, text: kept });
    written += kept.length + entryOverhead;
    if (written > commandCharacters) waiting.push({ at, kind: "note", text: "The log is full. The rest is left out." });
    if (!gathering) void flushSoon();
  }

  return { write, flush };
}
