// Gives a test's machine the real Claude Code and Codex, from the tests' own install, with a dummy key and a
// model server on loopback.

import { symlinkSync } from "node:fs";
import { resolve } from "node:path";
import { onTestFinished } from "vitest";
import { startModelServer } from "./model-server.ts";

export const providers = ["claude", "codex"];

export function agentCli(name) {
  return resolve(import.meta.dirname, "../agent-clis/node_modules/.bin", name);
}

export function codexConfig(modelUrl) {
  return `model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false
features.apps = false

[model_providers.scripted]
name = "scripted"
base_url = "${modelUrl}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
`;
}

export function pointAgentsAt(machine, modelUrl, installed = providers) {
  for (const name of installed) symlinkSync(agentCli(name), machine.path("bin", name));
  machine.write(machine.path("home/.codex/config.toml"), codexConfig(modelUrl));
  Object.assign(machine.env, {
    SCRIPTED_KEY: "dummy",
    ANTHROPIC_API_KEY: "dummy",
    ANTHROPIC_BASE_URL: modelUrl,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    DISABLE_AUTOUPDATER: "1",
  });
}

/** Returns the model server. */
export async function installAgents(machine, installed = providers) {
  const models = await startModelServer();
  onTestFinished(() => models.close());
  pointAgentsAt(machine, models.url, installed);
  return models;
}
