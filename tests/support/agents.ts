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

/** Gemini CLI and OpenCode, for commands that need no model. */
export function installOtherClients(machine) {
  // The install script of opencode-ai would run it outside a scratch home, so only its program's package is installed.
  const opencode = `../agent-clis/node_modules/opencode-${process.platform}-${process.arch}/bin/opencode`;
  symlinkSync(resolve(import.meta.dirname, opencode), machine.path("bin/opencode"));
  symlinkSync(agentCli("gemini"), machine.path("bin/gemini"));

  Object.assign(machine.env, {
    GEMINI_API_KEY: "dummy",
    GOOGLE_GEMINI_BASE_URL: machine.env.ANTHROPIC_BASE_URL,
    GEMINI_CLI_NO_RELAUNCH: "true",
    GEMINI_CLI_TRUST_WORKSPACE: "true",
    OPENCODE_DISABLE_AUTOUPDATE: "1",
    OPENCODE_DISABLE_MODELS_FETCH: "1",
    OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
    OPENCODE_PURE: "1",
    npm_config_offline: "true",
  });
  machine.write(machine.path("home/.gemini/settings.json"), { privacy: { usageStatisticsEnabled: false } });
}

/** Returns the model server. */
export async function installAgents(machine, installed = providers) {
  const models = await startModelServer();
  onTestFinished(() => models.close());
  pointAgentsAt(machine, models.url, installed);
  return models;
}
