// muster.yaml, and the part of it that a plan pins when it starts.

import { z } from "zod";
import {
  approvalMode,
  duration,
  flag,
  listOf,
  oneOf,
  providerName,
  section,
  shellCommand,
  text,
  wholeNumber,
} from "./fields.ts";

const variableName = z.string().regex(/^[A-Za-z_]\w*$/, "Use letters, digits and underscores.");

const shared = {
  setup: shellCommand.optional(),
  setupInputs: listOf(text(1000)).optional(),
  teardown: shellCommand.optional(),
  env: z.record(variableName, z.string().max(32_000)).optional(),
  sandbox: section({ network: flag.default(false) }).optional(),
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
    teardown: duration.optional(),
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
