import { useNavigate, useSearch } from "@tanstack/react-router";
import { Bot, CornerDownRight, SearchX } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { AgentView } from "../../../src/protocol/views.ts";
import { anyOf, useRead } from "../../data/queries.ts";
import { links } from "../../links.ts";
import { Input } from "../../ui/field.tsx";
import { Row } from "../../ui/list.tsx";
import { LongList } from "../../ui/long-list.tsx";
import { Page } from "../../ui/page.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { Badge, StatusBadge, StatusIcon } from "../../ui/status.tsx";
import { Tabs } from "../../ui/tabs.tsx";
import { Words } from "../../ui/text.tsx";
import styles from "./roster.module.css";
import { ContextGauge, changesRoster, statusOf } from "./standing.tsx";
import { type Branch, inTreeOrder } from "./tree.ts";

type Asking = Set<string | undefined>;

interface View {
  id?: string;
  label: string;
  includes(agent: AgentView, asking: Asking): boolean;
}

const current: View = { label: "Current", includes: ({ state }) => state !== "stopped" };
const views: View[] = [
  current,
  { id: "asking", label: "Needs you", includes: ({ id }, asking) => asking.has(id) },
  { id: "busy", label: "Busy", includes: ({ state }) => state === "busy" },
  { id: "parked", label: "Parked", includes: ({ state }) => state === "parked" },
  { id: "attached", label: "Attached", includes: ({ kind }) => kind === "attached" },
  { id: "stopped", label: "Stopped", includes: ({ state }) => state === "stopped" },
];

const keyOf = ({ agent }: Branch): string => agent.id;

function matches(agent: AgentView, filter: string): boolean {
  const { name, provider, kind, team, taskId, about, driver, tags } = agent;
  const facts = [name, provider, kind, statusOf(agent), team, taskId, about, driver, ...tags].join(" ").toLowerCase();
  return filter
    .toLowerCase()
    .split(/\s+/)
    .every((word) => facts.includes(word));
}

function AgentRow({ agent, depth, isAsking }: Branch & { isAsking: boolean }): ReactNode {
  const { name, provider, about, parked, taskId, team, driver, tags } = agent;
  const facts = [
    provider ?? "attached",
    parked?.reason ?? about ?? (taskId && `task ${taskId}`),
    team && team !== agent.planId && `team ${team}`,
    ...tags,
  ];
  const icon = (
    <>
      {depth > 0 && <CornerDownRight className={styles.branch} style={{ marginLeft: Math.min(depth - 1, 4) * 28 }} />}
      <StatusIcon status={statusOf(agent)} />
    </>
  );

  return (
    <div className={styles.agent}>
      <Row title={name} link={links.agent(name)} icon={icon} about={facts.filter(Boolean).join(" · ")}>
        {isAsking && <Badge tone="warning">Needs you</Badge>}
        {driver && <span className={styles.wide}>{driver} is driving</span>}
        <div className={styles.gauge}>
          <ContextGauge context={agent.context} />
        </div>
        <span className={styles.status}>
          <StatusBadge status={statusOf(agent)} />
        </span>
      </Row>
    </div>
  );
}

function Roster({ agents }: { agents: AgentView[] }): ReactNode {
  const navigate = useNavigate();
  const search: { view?: string; filter?: string } = useSearch({ strict: false });
  const [filter, setFilter] = useState(search.filter ?? "");
  const requests = useRead("requests.list", {}, { staleOn: anyOf("request.") }).data?.requests;
  const asking: Asking = new Set(requests?.map(({ agentId }) => agentId));
  const view = views.find(({ id }) => id === search.view) ?? current;

  if (agents.length === 0) {
    return (
      <Empty icon={Bot} title="No agents yet">
        <Words text="Each task of a plan gets one. `muster connect` attaches an agent of your own." />
      </Empty>
    );
  }

  const matching = agents.filter((agent) => matches(agent, filter));
  const within = ({ includes }: View): AgentView[] => matching.filter((agent) => includes(agent, asking));
  const addressOf = ({ id }: View, words: string) => ({
    ...links.agents(),
    search: { ...(id && { view: id }), ...(words && { filter: words }) },
  });
  const branches = inTreeOrder(within(view));

  function changeFilter(words: string): void {
    setFilter(words);
    void navigate({ ...addressOf(view, words), replace: true });
  }

  return (
    <>
      <div className={styles.bar}>
        <Tabs
          label="Which agents"
          tabs={views.map((each) => ({
            label: each.label,
            link: addressOf(each, filter),
            isCurrent: each === view,
            count: within(each).length,
          }))}
        />
        <Input
          type="search"
          aria-label="Filter agents"
          placeholder="Filter by name, provider, team or tag"
          value={filter}
          onChange={({ target }) => changeFilter(target.value)}
        />
      </div>
      {branches.length === 0 ? (
        <Empty icon={SearchX} title={filter ? "No agent here matches" : "No agents here"} />
      ) : (
        <div className={styles.list}>
          <LongList label="Roster" items={branches} keyOf={keyOf} rowHeight={55}>
            {(branch) => <AgentRow {...branch} isAsking={asking.has(branch.agent.id)} />}
          </LongList>
        </div>
      )}
    </>
  );
}

export default function RosterPage(): ReactNode {
  const query = useRead("agents.list", { all: true }, { staleOn: changesRoster, everyMs: 10_000 });

  return (
    <Page title="Agents" size="full">
      <Loaded query={query}>{({ agents }) => <Roster agents={agents} />}</Loaded>
    </Page>
  );
}
