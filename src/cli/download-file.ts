// Where an artifact's content may go: to a file, whole or not at all, or to stdout.

import { constants, createWriteStream, lstatSync, statSync } from "node:fs";
import { copyFile, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import type { ArtifactView } from "../protocol/artifacts.ts";
import { hasCode, MusterError } from "../protocol/errors.ts";
import { newId } from "../protocol/ids.ts";
import type { Context } from "./context.ts";
import { plain } from "./output.ts";

/** Whoever uploaded it chose the name, so it yields no path, hidden file or flag. */
function safeName({ name, id }: ArtifactView): string {
  const last = name.split(/[/\\]/).at(-1) ?? "";
  return last.replace(/[^\p{L}\p{N}._ -]/gu, "_").replace(/^[. -]+/, "") || id;
}

/** `output` is a file, or a folder to put it in. Returns the file. */
export async function saveArtifact(
  { client }: Context,
  artifact: ArtifactView,
  output: string,
  force: boolean,
): Promise<string> {
  const isFolder = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isDirectory() === true;
  const path = isFolder(output) ? join(output, safeName(artifact)) : output;
  if (path.endsWith("/") || !isFolder(dirname(path))) {
    throw new MusterError("invalid_input", `There is no folder for ${path}.`, "Create it first.");
  }

  const existing = lstatSync(path, { throwIfNoEntry: false });
  if (existing && !existing.isFile()) throw new MusterError("invalid_input", `${path} is not a plain file.`);
  if (existing && !force) throw new MusterError("invalid_input", `${path} already exists.`, "--force replaces it.");

  const partial = join(dirname(path), `.${newId("muster")}.part`);
  const mode = artifact.sensitivity === "sensitive" || artifact.sensitivity === "secret" ? 0o600 : 0o666;
  try {
    await pipeline(client.download(artifact.id), createWriteStream(partial, { flags: "wx", mode }));
    await (force ? rename(partial, path) : copyFile(partial, path, constants.COPYFILE_EXCL));
    return path;
  } finally {
    await rm(partial, { force: true });
  }
}

async function* asPlainText(id: string, content: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  const notText = new MusterError("invalid_input", `${id} is not text.`, "Save it with -o FILE, or pipe it.");
  const decoder = new TextDecoder("utf-8", { fatal: true });
  try {
    for await (const piece of content) {
      if (piece.includes(0)) throw notText;
      yield plain(decoder.decode(piece, { stream: true }));
    }
    decoder.decode();
  } catch (error) {
    throw hasCode(error, "ERR_ENCODING_INVALID_ENCODED_DATA") ? notText : error;
  }
}

/** A pipe gets the exact bytes. A terminal gets only text, with nothing in it that it would act on. */
export async function printArtifact({ client }: Context, id: string): Promise<void> {
  const content = client.download(id);
  for await (const piece of process.stdout.isTTY ? asPlainText(id, content) : content) {
    if (!process.stdout.write(piece)) await new Promise((resolve) => process.stdout.once("drain", resolve));
  }
}
