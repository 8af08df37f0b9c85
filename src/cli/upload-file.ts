import { open } from "node:fs/promises";
import { basename } from "node:path";
import type { ArtifactView } from "../protocol/artifacts.ts";
import { explain, MusterError } from "../protocol/errors.ts";
import type { InputOf } from "../protocol/operations/index.ts";
import type { Context } from "./context.ts";

/** Stores a file as an artifact, named after the file unless told otherwise. */
export async function uploadArtifact(
  { client }: Context,
  path: string,
  { name = basename(path), ...description }: Partial<InputOf<"artifacts.upload">> = {},
): Promise<ArtifactView> {
  const file = await open(path).catch((error) => {
    throw new MusterError("invalid_input", `Cannot read ${path}: ${explain(error)}.`);
  });

  try {
    const stats = await file.stat();
    if (stats.isDirectory()) throw new MusterError("invalid_input", `${path} is a folder.`, "Archive it first.");

    // A pipe has no size, and a log may grow while it is being read.
    const size = stats.isFile() && stats.size > 0 ? stats.size : undefined;
    const content = file.createReadStream({ autoClose: false, end: size && size - 1 });
    return await client.upload({ name, ...description }, content, { size });
  } finally {
    await file.close();
  }
}

/** Returns the id of the artifact that now holds the file. */
export async function uploadFile(context: Context, path: string): Promise<string> {
  return (await uploadArtifact(context, path)).id;
}
