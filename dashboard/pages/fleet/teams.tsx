import { Users } from "lucide-react";
import type { ReactNode } from "react";
import type { TeamSummary } from "../../../src/protocol/teams.ts";
import { count } from "../../../src/protocol/text.ts";
import { anyOf, useRead } from "../../data/queries.ts";
import { links } from "../../links.ts";
import { FirstFew } from "../../ui/first-few.tsx";
import { List, Row } from "../../ui/list.tsx";
import { Section } from "../../ui/page.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { Badge } from "../../ui/status.tsx";
import { Time, Words } from "../../ui/text.tsx";

const outcomes = {
  success: { label: "Succeeded", tone: "success" },
  partial: { label: "Partly done", tone: "warning" },
  failed: { label: "Failed", tone: "danger" },
  unknown: { label: "Outcome unknown", tone: "neutral" },
} as const;

export function TeamBadge({ team: { dissolvedAt, outcome } }: { team: TeamSummary }): ReactNode {
  if (dissolvedAt === null) return <Badge tone="accent">Live</Badge>;

  const { label, tone } = outcomes[outcome ?? "unknown"];
  return <Badge tone={tone}>{label}</Badge>;
}

function TeamList({ teams }: { teams: TeamSummary[] }): ReactNode {
  return (
    <FirstFew items={teams} most={20}>
      {(shown) => (
        <List>
          {shown.map((team) => (
            <Row
              key={team.id}
              link={links.team(team.id)}
              title={team.title}
              about={`Led by ${team.lead} · ${count(team.memberCount, "member")}`}
            >
              <Time at={team.dissolvedAt ?? team.createdAt} />
              <TeamBadge team={team} />
            </Row>
          ))}
        </List>
      )}
    </FirstFew>
  );
}

export function Teams(): ReactNode {
  const live = useRead("teams.list", { limit: 200 }, { staleOn: anyOf("team.") });
  const latest = useRead("teams.list", { all: true, limit: 200 }, { staleOn: anyOf("team.dissolved") });
  const dissolved = latest.data?.teams.filter(({ dissolvedAt }) => dissolvedAt !== null) ?? [];

  return (
    <>
      <Section title="Live teams" count={live.data?.teams.length}>
        <Loaded query={live}>
          {({ teams }) =>
            teams.length > 0 ? (
              <TeamList teams={teams} />
            ) : (
              <Empty icon={Users} title="No team is live">
                <Words text='`muster run --lead claude "a goal"` starts one.' />
              </Empty>
            )
          }
        </Loaded>
      </Section>
      {dissolved.length > 0 && (
        <Section title="Dissolved">
          <TeamList teams={dissolved} />
        </Section>
      )}
    </>
  );
}
