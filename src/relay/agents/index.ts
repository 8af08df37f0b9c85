export { agentCommandEnds } from "./command-ends.ts";
export { orderContext, prepareContext, readContext, renewProcess, updateContext } from "./context.ts";
export { hasWorkingChildren, listLiveChildren } from "./family.ts";
export { agentHandlers } from "./handlers.ts";
export { addAgent, makeWorkspace, recycleWorkspace, shutDown, stopAgent } from "./lifecycle.ts";
export { freeName } from "./names.ts";
export {
  isConnector,
  isOnline,
  markOffline,
  markSilentAgents,
  recordHeartbeat,
  registerAgent,
  renewPresence,
} from "./presence.ts";
export {
  type AgentOfPlan,
  findAgentByName,
  getAgent,
  getAgentByIdOrName,
  getAgentByName,
  getSpawned,
  hasStopped,
  listAgentsOfPlan,
  listLiveAgents,
  listLiveAgentsOfPlan,
  type Spawned,
  setAgentState,
  subjectOf,
  updateAgent,
} from "./queries.ts";
export { passesByItself } from "./refusals.ts";
export { showAgentWithContext } from "./roster.ts";
export {
  endTurn,
  getOwnTurn,
  getTurn,
  hasWorkingAgent,
  lastTurn,
  lastTurns,
  limitRunningTurn,
  listRunningTurns,
  pauseTurn,
  resumeTurn,
  runningTurn,
  startTurn,
  stopTurn,
  usageBy,
} from "./turns.ts";
export { interruptLostTurns, stopOverdueTurns, watchProgress } from "./watch-turns.ts";
export { workspaceUpkeepCommandEnds, workspaceUpkeepHandlers } from "./workspace-upkeep.ts";
export {
  findUnfinishedRef,
  liveStates,
  showWorkspace,
  updateWorkspace,
  workspaceAddress,
} from "./workspaces.ts";
