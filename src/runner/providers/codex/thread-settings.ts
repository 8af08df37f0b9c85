// The settings of a Codex thread. They travel in the call, so config.toml is read and never written.

import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { branchRef } from "../../../local/git.ts";
import type { McpServer } from "../../../local/profiles/mcp-servers.ts";
import { mcpServerName, mcpTimeoutMs, modelOf, type Start } from "../provider.ts";
import { keepsTool, mayEdit } from "../tool-limits.ts";

/** What belongs to the person, or to the other agents, in the git data that all worktrees share. */
const sharedGitState = ["hooks", "info", "config", "refs", "packed-refs", "reftable", "HEAD", "index", "worktrees"];

/**
 * A sandbox in which git works on the agent's own branch and cannot stash or move another. The shared folder
 * itself has to be writable: a rebase that cannot create packed-refs.lock there is left half finished.
 */
function guardedSandbox({ git, bounds, network, folder }: Start): object {
  // Codex would make a placeholder for a missing path, in the person's repository.
  const readOnly = sharedGitState.map((name) => join(git.shared, name)).filter((path) => existsSync(path));
  // In the person's checkout, all of git's data is theirs.
  const filesystem =
    bounds.branch === null
      ? { [git.shared]: "read" }
      : {
          [git.shared]: "write",
          ...Object.fromEntries(readOnly.map((path) => [path, "read"])),
          [git.own]: "write",
          ...(folder && { [bounds.workspace]: "write", [join(bounds.workspace, ".git")]: "read" }),
          [dirname(join(git.shared, branchRef(bounds.branch)))]: "write",
        };
  return {
    default_permissions: "muster",
    "permissions.muster": { extends: ":workspace", filesystem, ...(network && { network: { enabled: true } }) },
  };
}

/** Codex cannot do without its shell or its patches. In a read-only sandbox it has to ask before either writes. */
function sandboxOf({ launch, grants, briefing: { tools } }: Start): "guarded" | "read-only" | "danger-full-access" {
  if (!mayEdit(tools) || !keepsTool(tools, "Bash")) return "read-only";
  // Muster's sandbox holds all that the guarded one does, and has hosts that the guarded one would cut off.
  if (grants && launch.policy.mode === "guarded") return "danger-full-access";
  return launch.policy.mode === "open" ? "danger-full-access" : launch.policy.mode;
}

function serverSettings(server: McpServer): object {
  return "url" in server ? { url: server.url, http_headers: server.headers } : server;
}

/** Codex would merge a server with the person's of that name, and refuse a command beside a URL. */
function serverEntries(servers: Record<string, object>, ownServers: string[]): object {
  const entries = Object.entries(servers).flatMap(([name, settings]): [string, unknown][] => {
    if (!ownServers.includes(name)) return [[`mcp_servers.${name}`, settings]];
    return [
      [`mcp_servers.${name}.enabled`, false],
      [`mcp_servers.${name}_worker`, settings],
    ];
  });
  return Object.fromEntries(entries);
}

/** A resumed thread needs all of these again. `ownServers` names the MCP servers in the person's config. */
export function threadSettings(start: Start, ownServers: string[]): object {
  const { briefing, bounds, git, mcp } = start;
  const sandbox = sandboxOf(start);
  const others = Object.entries(briefing.mcpServers).map(([name, server]) => [
    name,
    { ...serverSettings(server), required: true, omit_tools_from: ["deferred"] },
  ]);
  const own = {
    url: mcp.url,
    http_headers: { Authorization: `Bearer ${mcp.token}` },
    required: true,
    default_tools_approval_mode: "approve",
    omit_tools_from: ["deferred"],
    tool_timeout_sec: mcpTimeoutMs / 1000,
  };

  return {
    cwd: start.folder ?? bounds.workspace,
    model: modelOf(start),
    developerInstructions: briefing.instructions,
    approvalPolicy: "on-request",
    // The person's config may hand approvals to a model, which would spend quota and bypass the mode.
    approvalsReviewer: "user",
    ...(sandbox !== "guarded" && { sandbox }),
    config: {
      ...(sandbox === "guarded" && guardedSandbox(start)),
      // Without this entry Codex writes one into config.toml.
      projects: { [git.checkout]: { trust_level: "trusted" } },
      ...serverEntries({ ...Object.fromEntries(others), [mcpServerName]: own }, ownServers),
      ...(!keepsTool(briefing.tools, "WebSearch") && { web_search: "disabled" }),
      "agents.enabled": false,
      // Otherwise a model server that is down is retried for ever.
      "features.unbounded_connection_retries": false,
    },
  };
}
