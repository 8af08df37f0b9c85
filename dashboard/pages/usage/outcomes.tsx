import { Users } from "lucide-react";
import type { ReactNode } from "react";
import type { OutcomesView } from "../../../src/protocol/teams.ts";
import { formatDuration } from "../../../src/protocol/text.ts";
import { anyOf, useRead } from "../../data/queries.ts";
import { FirstFew } from "../../ui/first-few.tsx";
import { type Column, Table } from "../../ui/list.tsx";
import { Meter } from "../../ui/meter.tsx";
import { Section } from "../../ui/page.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { formatShare } from "../../ui/text.tsx";

type Shape = OutcomesView["compositionShapes"][number];

const columns: Column<Shape>[] = [
  { title: "Made of", cell: ({ shape }) => shape || "Attached agents" },
  { title: "Teams", isNumber: true, cell: ({ count }) => count },
  { title: "Succeeded", isNumber: true, cell: ({ successRate }) => formatShare(successRate) },
  {
    title: "Of all",
    cell: ({ count, successCount }) => (
      <Meter label={`${successCount} of ${count}`} total={count} parts={[{ value: successCount, tone: "success" }]} />
    ),
  },
  { title: "Mean time", isNumber: true, cell: ({ avgWallClockMs }) => formatDuration(avgWallClockMs) },
];

export function Outcomes(): ReactNode {
  const query = useRead("teams.outcomes", { recentLimit: 1 }, { staleOn: anyOf("team.dissolved") });
  const summary = Object.entries(query.data?.totals.byOutcomeStatus ?? {})
    .flatMap(([outcome, amount]) => (amount > 0 ? `${amount} ${outcome}` : []))
    .join(" · ");

  return (
    <Section title="Team outcomes" actions={summary}>
      <Loaded query={query}>
        {({ compositionShapes }) =>
          compositionShapes.length === 0 ? (
            <Empty icon={Users} title="No team has been dissolved yet">
              This will show which providers and models do well together.
            </Empty>
          ) : (
            <FirstFew items={compositionShapes} most={10}>
              {(shown) => <Table label="Team outcomes" columns={columns} items={shown} keyOf={({ shape }) => shape} />}
            </FirstFew>
          )
        }
      </Loaded>
    </Section>
  );
}
