import type { AgentView } from "../../../src/protocol/views.ts";

export interface Branch {
  agent: AgentView;
  depth: number;
}

/** Each agent after its parent. One whose parent is not among them is a root. */
export function inTreeOrder(agents: AgentView[]): Branch[] {
  const names = new Set(agents.map(({ name }) => name));
  const children = Map.groupBy(agents, ({ parent }) => (parent && names.has(parent) ? parent : ""));

  const below = (parent: string, depth: number): Branch[] =>
    (children.get(parent) ?? []).flatMap((agent) => [{ agent, depth }, ...below(agent.name, depth + 1)]);
  return below("", 0);
}
