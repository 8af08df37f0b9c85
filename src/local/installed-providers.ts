import { homedir } from "node:os";
import { resolve } from "node:path";
import which from "which";
import { MusterError } from "../protocol/errors.ts";
import { suggest } from "../protocol/suggest.ts";
import { builtInProviders, type HomeConfig } from "./home-config.ts";

export type AgentProtocol = (typeof builtInProviders)[number];

/** How to start an agent CLI that is installed on this machine. */
export interface InstalledProvider {
  protocol: AgentProtocol;
  /** An absolute path. */
  command: string;
  args: string[];
  env: Record<string, string>;
}

const packages: Record<AgentProtocol, string> = { claude: "@anthropic-ai/claude-code", codex: "@openai/codex" };

export function providerNames(config: HomeConfig): string[] {
  return [...new Set([...Object.keys(config.providers), ...builtInProviders])];
}

/** Finds a provider's CLI, or returns why it cannot be used. */
export function findProvider(config: HomeConfig, name: string): InstalledProvider | MusterError {
  const names = providerNames(config);
  if (!names.includes(name)) {
    return new MusterError("invalid_input", `There is no provider "${name}".`, suggest(name, names));
  }

  const entry = config.providers[name];
  const protocol = builtInProviders.find((known) => known === (entry?.protocol ?? name));
  if (!protocol) {
    const message = `The provider "${name}" speaks ${entry?.protocol}, which this version cannot drive.`;
    return new MusterError("invalid_input", message, `Use ${builtInProviders.join(" or ")}.`);
  }

  const { command = protocol, args = [], env = {} } = entry ?? {};
  const found = which.sync(command.replace(/^~(?=\/)/, homedir()), { nothrow: true, path: env.PATH });
  if (found) return { protocol, command: resolve(found), args, env };

  return new MusterError(
    "invalid_input",
    `The provider "${name}" is not installed: cannot find the program "${command}".`,
    `Install it (npm install -g ${packages[protocol]}), or set providers.${name}.command in config.yaml.`,
  );
}

/** Those in config.yaml come first: the person has shown that they use them. */
export function installedProviders(config: HomeConfig): Record<string, InstalledProvider> {
  const found = providerNames(config).map((name) => [name, findProvider(config, name)] as const);
  return Object.fromEntries(found.filter((pair): pair is [string, InstalledProvider] => !(pair[1] instanceof Error)));
}
