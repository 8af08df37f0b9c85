export { agentCommandEnds } from "./command-ends.ts";
export { agentHandlers } from "./handlers.ts";
export { spawnAgent, stopAgent } from "./lifecycle.ts";
export {
  type AgentOfPlan,
  getAgent,
  getAgentByName,
  getSpawned,
  listAgentsOfPlan,
  type Spawned,
  subjectOf,
} from "./queries.ts";
export {
  getOwnTurn,
  lastTurn,
  limitRunningTurn,
  pauseTurn,
  resumeTurn,
  startTurn,
  stopOverdueTurns,
  usageByTask,
} from "./turns.ts";
export { listWorkspaces, showWorkspace, updateWorkspace, workspaceAddress } from "./workspaces.ts";
