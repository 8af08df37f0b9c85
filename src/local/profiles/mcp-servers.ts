// The `mcpServers` of a profile or a plugin.

import { z } from "zod";
import { MusterError } from "../../protocol/errors.ts";
import { listOf, oneOf, text } from "../../protocol/fields.ts";
import type { Variables } from "../environment.ts";

export type McpServer =
  { command: string; args: string[]; env: Variables } | { url: string; headers: Record<string, string> };

const texts = z.record(z.string(), z.string()).default({});

const server = z
  .object({
    type: oneOf(["stdio", "http", "streamable-http"]).optional(),
    command: text(4000).optional(),
    args: listOf(z.string()).default([]),
    env: texts,
    url: text(4000).optional(),
    headers: texts,
  })
  .refine(({ command, url }) => (command === undefined) !== (url === undefined), 'Give either "command" or "url".')
  .transform(
    ({ command = "", args, env, url, headers }): McpServer => (url ? { url, headers } : { command, args, env }),
  );

const serverName = z
  .string()
  .regex(/^[\w-]{1,64}$/, "Name it with up to 64 letters, digits, dashes and underscores.")
  .refine((name) => !/^muster(_worker)?$/i.test(name), "This is the name of Muster's own server. Choose another.");

/** Claude Code writes a list, in which a bare name means one of the person's own servers. Agents have those anyway. */
function byName(typed: unknown): unknown {
  if (typeof typed === "string" && /^[\w\s,-]+$/.test(typed)) return {};
  return Array.isArray(typed) ? Object.assign({}, ...typed.filter((entry) => typeof entry !== "string")) : typed;
}

export const mcpServers = z.preprocess(byName, z.record(serverName, server));

function mapValues<Value>(record: Record<string, Value>, change: (value: Value) => Value): Record<string, Value> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value)]));
}

/** Fills in variables as Claude Code does, so that a committed profile need not hold a secret. */
export function serverWithVariables(server: McpServer, variables: Variables): McpServer {
  const fill = (typed: string): string =>
    typed.replace(/\$\{(\w+)(?::-([^}]*))?\}/g, (_whole, name: string, fallback: string | undefined) => {
      const value = variables[name] || (fallback ?? variables[name]);
      if (value !== undefined) return value;
      const message = `An MCP server needs the variable ${name}, which is not set.`;
      throw new MusterError("invalid_input", message, "Set it, then run `muster retry`.");
    });

  if ("url" in server) return { url: fill(server.url), headers: mapValues(server.headers, fill) };
  return { command: fill(server.command), args: server.args.map(fill), env: mapValues(server.env, fill) };
}

export function withVariables(servers: Record<string, McpServer>, variables: Variables): Record<string, McpServer> {
  return mapValues(servers, (each) => serverWithVariables(each, variables));
}
