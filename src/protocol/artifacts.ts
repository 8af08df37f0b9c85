// The words of artifacts, and what the relay shows of them.

import { z } from "zod";
import { oneOf, timestamp } from "./fields.ts";

export const artifactId = z.string().regex(/^art-[0-9a-z]{12}$/, "This is not an artifact id.");

export const artifactKind = oneOf(["image", "audio", "video", "document", "archive", "other"]);
export type ArtifactKind = z.infer<typeof artifactKind>;

export const sensitivity = oneOf(["public", "normal", "sensitive", "secret"]);
export type Sensitivity = z.infer<typeof sensitivity>;

export const linkRole = oneOf(["media", "patch", "report", "log", "output", "input"]);
export type LinkRole = z.infer<typeof linkRole>;

export const attachmentView = z.object({ id: z.string(), name: z.string(), size: z.number(), mediaType: z.string() });
export type AttachmentView = z.infer<typeof attachmentView>;

export const artifactView = attachmentView.extend({
  sha256: z.string(),
  kind: artifactKind,
  sensitivity,
  owner: z.string(),
  at: timestamp.describe("When it was last uploaded."),
});
export type ArtifactView = z.infer<typeof artifactView>;

export const contentPath = "/api/artifacts/:id/content";
