// An attached agent is named for its client and its folder, as in claude-myproject.

import { basename } from "node:path";

/** They announce themselves as claude-code, codex-mcp-client, gemini-cli-mcp-client, cursor-vscode and the like. */
const knownClients = /^(claude|codex|gemini|opencode|cursor)\b/;

export function slug(words: string, length: number): string {
  const unaccented = words.normalize("NFKD").replace(/\p{Mark}|['’]/gu, "");
  const dashed = unaccented.toLowerCase().replace(/[^a-z0-9]+/g, "-");
  return dashed.replace(/^-/, "").slice(0, length).replace(/-$/, "");
}

export function clientName(announced = ""): string {
  const name = slug(announced, 20);
  return knownClients.exec(name)?.[1] ?? (name || "agent");
}

export function defaultName(client: string): string {
  return [client, slug(basename(process.cwd()), 36)].filter(Boolean).join("-");
}
