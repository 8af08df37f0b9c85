import { readFileSync } from "node:fs";
import writeFileAtomic from "write-file-atomic";
import { hasCode } from "../protocol/errors.ts";

/** A file's text, or undefined if there is no such file. */
export function readIfPresent(file: string): string | undefined {
  try {
    return readFileSync(file, "utf8");
  } catch (error) {
    if (hasCode(error, "ENOENT") || hasCode(error, "ENOTDIR")) return undefined;
    throw error;
  }
}

export function readRecord<Value>(file: string): Value | undefined {
  const text = readIfPresent(file);
  return text === undefined ? undefined : JSON.parse(text);
}

/** Writes a file that only its owner can read. A crash leaves the old contents or the new. */
export function writeRecord(file: string, value: unknown): void {
  writeFileAtomic.sync(file, `${JSON.stringify(value, null, 2)}\n`, { mode: 0o600 });
}
