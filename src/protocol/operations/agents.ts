import { z } from "zod";
import { name, section } from "../fields.ts";
import { limits } from "../limits.ts";
import { agentView, ownWorkspaceView, workspaceView } from "../views.ts";
import { operation } from "./operation.ts";

export const agentOperations = {
  "agents.create": operation({
    summary: "Register an attached agent. Its token is shown once.",
    method: "POST",
    path: "/api/agents",
    scope: "write",
    input: section({ name: name.toLowerCase() }),
    output: z.object({ id: z.string(), name: z.string(), token: z.string() }),
  }),
  "agents.list": operation({
    summary: "List the agents that have not stopped.",
    method: "GET",
    path: "/api/agents",
    scope: "read",
    input: section({}),
    output: z.object({ agents: z.array(agentView) }),
  }),
  "workspace.ready": operation({
    summary:
      "Hand in your finished task. Uncommitted changes are committed for you, then the work is tested and " +
      "landed. End your turn afterwards: a conflict or a failed gate comes back as a new message.",
    method: "POST",
    path: "/api/workspace/ready",
    scope: "agent",
    tool: "relay_workspace_ready",
    input: section({
      summary: z
        .string()
        .trim()
        .max(limits.messageCharacters)
        .optional()
        .describe("The commit message: a short imperative subject, a blank line, then what changed and why."),
    }),
    output: ownWorkspaceView,
  }),
  "workspace.status": operation({
    summary: "Show your branch, and what became of the work that you handed in.",
    method: "GET",
    path: "/api/workspace",
    scope: "agent",
    tool: "relay_workspace_status",
    input: section({
      wait: z
        .union([z.boolean(), z.stringbool()])
        .optional()
        .describe("Wait up to 25 s for the work to land or come back."),
    }),
    output: ownWorkspaceView,
  }),
  "workspace.list": operation({
    summary: "List the workspaces in use on your repository, with their agents, tasks and branches.",
    method: "GET",
    path: "/api/workspaces",
    scope: "agent",
    tool: "relay_workspace_list",
    input: section({}),
    output: z.object({ workspaces: z.array(workspaceView) }),
  }),
};
