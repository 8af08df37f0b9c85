// What a file is, going by its name.

import { getMimeType, mimes } from "hono/utils/mime";
import type { ArtifactKind } from "../../protocol/artifacts.ts";

/** Among coding agents, a .ts file is source and not video. */
const plainText = "ts tsx jsx py go rs java c h cpp rb sh sql toml log jsonl".split(" ");

const mediaTypes = {
  ...mimes,
  ...Object.fromEntries(plainText.map((extension) => [extension, "text/plain"])),
  md: "text/markdown",
  diff: "text/x-diff",
  patch: "text/x-diff",
  yaml: "application/yaml",
  yml: "application/yaml",
  docx: "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
  xlsx: "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
  wav: "audio/wav",
  ogg: "audio/ogg",
  flac: "audio/flac",
  m4a: "audio/mp4",
  mov: "video/quicktime",
  tar: "application/x-tar",
  tgz: "application/gzip",
  bz2: "application/x-bzip2",
  xz: "application/x-xz",
  zst: "application/zstd",
  "7z": "application/x-7z-compressed",
};

const kinds: [ArtifactKind, RegExp][] = [
  ["image", /^image\//],
  ["audio", /^audio\//],
  ["video", /^video\//],
  ["document", /^text\/|[/+](json|xml|yaml|pdf|rtf|msword)$|officedocument|opendocument/],
  ["archive", /\/(x-)?(zip|gzip|tar|bzip2|xz|zstd|7z-compressed)$/],
];

export function mediaTypeOf(name: string): string {
  return getMimeType(name, mediaTypes)?.split(";")[0] ?? "application/octet-stream";
}

export function kindOf(mediaType: string): ArtifactKind {
  return kinds.find(([, pattern]) => pattern.test(mediaType))?.[0] ?? "other";
}
