// The replies to what Codex asks in the middle of a turn.

import { resolve } from "node:path";
import { paragraphs } from "../../../protocol/text.ts";
import type { Action } from "../../permissions/action.ts";
import type { TurnHost } from "../provider.ts";
import type { FileChange, ServerRequest } from "./messages.ts";

export interface Asking {
  host: TurnHost;
  workspace: string;
  /** A request to change files names only its item. */
  fileChanges: Map<string, FileChange[]>;
  /** A refusal has no room for a reason, so that is sent beside it. */
  explainRefusal(reason: string): Promise<unknown>;
}

function editOf(itemId: string, { fileChanges, workspace }: Asking): Action {
  const changes = fileChanges.get(itemId);
  if (!changes) return { kind: "tool", name: "apply_patch", detail: "Codex did not say which files." };

  const paths = changes.flatMap(({ path, kind }) => (kind.move_path ? [path, kind.move_path] : [path]));
  return { kind: "edit", paths: paths.map((path) => resolve(workspace, path)) };
}

/** Returns undefined for a request that Muster does not serve. */
export async function answerRequest({ method, params }: ServerRequest, asking: Asking): Promise<object | undefined> {
  const { host, workspace } = asking;

  async function permits(action: Action): Promise<boolean> {
    const permission = await host.permit(action);
    if (!permission.allowed) await asking.explainRefusal(permission.reason);
    return permission.allowed;
  }

  switch (method) {
    case "item/commandExecution/requestApproval": {
      const { command, cwd, reason } = params;
      const action: Action = command
        ? { kind: "command", command, cwd: cwd ?? workspace }
        : { kind: "tool", name: "network", detail: reason ?? "" };
      return { decision: (await permits(action)) ? "accept" : "decline" };
    }

    case "item/fileChange/requestApproval":
      return { decision: (await permits(editOf(params.itemId, asking))) ? "accept" : "decline" };

    case "item/permissions/requestApproval": {
      const name = `wider sandbox ${JSON.stringify(params.permissions, (_key, value) => value ?? undefined)}`;
      const allowed = await permits({ kind: "tool", name, detail: params.reason ?? "" });
      return { permissions: allowed ? params.permissions : {}, scope: "turn" };
    }

    case "item/tool/requestUserInput": {
      const answers: Record<string, { answers: string[] }> = {};
      for (const { id, question, options } of params.questions) {
        answers[id] = { answers: [await host.ask(question, options?.map(({ label }) => label) ?? [])] };
      }
      return { answers };
    }

    case "mcpServer/elicitation/request": {
      // Any other kind is a form for the person to fill in, which a request cannot show.
      if (!params._meta?.codex_approval_kind) return { action: "decline", content: null };

      const tool = /tool "([^"]+)"/.exec(params.message ?? "")?.[1] ?? params.message;
      const detail = paragraphs(params.message, JSON.stringify(params._meta, null, 2));
      const allowed = await permits({ kind: "tool", name: `mcp__${params.serverName}__${tool}`, detail });
      return allowed ? { action: "accept", content: {} } : { action: "decline", content: null };
    }

    default:
      return undefined;
  }
}
