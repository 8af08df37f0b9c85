// muster.yaml, and the part of it that a plan pins when it starts.

import type { z } from "zod";
import {
  approvalMode,
  duration,
  listOf,
  oneOf,
  providerName,
  section,
  shellCommand,
  text,
  wholeNumber,
} from "./fields.ts";

const shared = {
  setup: shellCommand.optional(),
  allow: listOf(text(1000)).default([]),
  approvalMode: approvalMode.default("guarded"),
  provider: providerName.optional(),
  land: section({
    strategy: oneOf(["squash"]).default("squash"),
    to: oneOf(["local"]).default("local"),
    batch: wholeNumber(1, 1000).default(16),
  }).prefault({}),
  timeouts: section({
    setup: duration.default("30m"),
    gate: duration.default("30m"),
    permission: duration.default("1h"),
  }).prefault({}),
};

export const repositoryConfig = section({
  target: text(250).optional(),
  gate: shellCommand.optional(),
  ...shared,
});
export type RepositoryConfig = z.output<typeof repositoryConfig>;

export const pinnedConfig = section({
  target: text(250),
  gate: shellCommand.nullable().describe("null waives the gate. It cannot be left out by accident."),
  ...shared,
});
export type PinnedConfig = z.output<typeof pinnedConfig>;
