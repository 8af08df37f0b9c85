// Cost and tokens over a period: in all, by day, and by provider, model and plan.

import { Link } from "@tanstack/react-router";
import { ChartNoAxesColumn } from "lucide-react";
import type { ReactNode } from "react";
import type { UsageTotals } from "../../../src/protocol/operations/usage.ts";
import { count } from "../../../src/protocol/text.ts";
import { anyOf, type ReadOptions, useRead } from "../../data/queries.ts";
import { links } from "../../links.ts";
import { Choice, oneOf, useChoices } from "../../parts/choices.tsx";
import { formatCost, isPartlyUnknown } from "../../ui/cost.tsx";
import { FirstFew } from "../../ui/first-few.tsx";
import { type Column, Table } from "../../ui/list.tsx";
import { Figure, Figures } from "../../ui/meter.tsx";
import { Columns, Section, Stack } from "../../ui/page.tsx";
import { Callout, Empty, Loaded } from "../../ui/states.tsx";
import { formatCount, formatShare, formatUsd } from "../../ui/text.tsx";
import { DayChart } from "./day-chart.tsx";
import { type NameOf, useNames } from "./names.ts";
import { formatTokens, type Group, type UsageRow } from "./series.ts";
import styles from "./spending.module.css";

const periods = { "7d": "7 days", "30d": "30 days", "90d": "90 days" };
const groups: Record<Group, string> = { provider: "By provider", model: "By model", plan: "By plan" };
const measures = { cost: "Cost", tokens: "Tokens" };
const headings: Record<Group, string> = { provider: "Provider", model: "Model", plan: "Plan" };

/** A turn spends as it goes, which is no event. Sums are too costly to read again at the end of every turn. */
const now: ReadOptions = { staleOn: anyOf("plan.finished"), everyMs: 10_000, keepsLast: true };

function Totals({ total }: { total: UsageTotals }): ReactNode {
  const { estimatedUsd, inputTokens, outputTokens, cachedTokens, unpricedTokens, turns, unmeteredTurns } = total;
  const isMetered = inputTokens + outputTokens > 0 || unmeteredTurns === 0;

  return (
    <Figures>
      <Figure label="Cost" about={estimatedUsd > 0 ? `${formatUsd(estimatedUsd)} is estimated` : "At list price"}>
        {formatCost(total)}
      </Figure>
      <Figure
        label="Tokens"
        about={
          unpricedTokens > 0
            ? `${formatCount(unpricedTokens)} have no price`
            : isMetered && `${formatCount(outputTokens)} of output`
        }
      >
        {formatTokens(total)}
      </Figure>
      <Figure label="From the cache" about="Of the input tokens">
        {inputTokens > 0 ? formatShare(cachedTokens / inputTokens) : "–"}
      </Figure>
      <Figure label="Turns" about={unmeteredTurns > 0 ? `${count(unmeteredTurns, "turn")} not metered` : "All metered"}>
        {turns.toLocaleString("en")}
      </Figure>
    </Figures>
  );
}

function Breakdown({ group, since, nameOf }: { group: Group; since: string; nameOf: NameOf }): ReactNode {
  const query = useRead("usage.get", { by: [group], since }, now);
  const columns: Column<UsageRow>[] = [
    {
      title: headings[group],
      cell: (row) => (
        <div className={styles.name} title={nameOf(group, row[group])}>
          {row.plan ? <Link {...links.plan(row.plan)}>{nameOf(group, row.plan)}</Link> : nameOf(group, row[group])}
        </div>
      ),
    },
    { title: "Turns", isNumber: true, cell: ({ turns }) => turns.toLocaleString("en") },
    { title: "Tokens", isNumber: true, cell: formatTokens },
    { title: "Cost", isNumber: true, cell: formatCost },
  ];

  return (
    <div className={styles.breakdown}>
      <Loaded query={query}>
        {({ rows }) => (
          <FirstFew items={rows} most={8}>
            {(shown) => (
              <Table label={groups[group]} columns={columns} items={shown} keyOf={(row) => row[group] ?? ""} />
            )}
          </FirstFew>
        )}
      </Loaded>
    </div>
  );
}

export function Spending(): ReactNode {
  const [choices, choose] = useChoices();
  const since = oneOf(periods, choices.period, "30d");
  const group = oneOf(groups, choices.by, "provider");
  const measure = oneOf(measures, choices.show, "cost");
  const query = useRead("usage.get", { by: ["day", group], since, limit: 20_000 }, now);
  const nameOf = useNames();
  // The last answer stays on show while the next is read.
  const shown = oneOf(groups, query.data?.by[1], group);
  const total = query.data?.total;

  const controls = (
    <>
      <Choice label="Show" options={measures} value={measure} onChoose={(show) => choose({ show })} />
      <Choice label="Group" options={groups} value={group} onChoose={(by) => choose({ by })} />
      <Choice label="Period" options={periods} value={since} onChoose={(period) => choose({ period })} />
    </>
  );

  return (
    <Section title="Spending" actions={controls}>
      <Stack>
        <Loaded query={query}>
          {(usage) =>
            usage.rows.length === 0 ? (
              <Empty icon={ChartNoAxesColumn} title="No agent has taken a turn in this period" />
            ) : (
              <>
                <Totals total={usage.total} />
                {usage.hasMore && (
                  <Callout tone="warning">The chart leaves out the oldest days. Pick a shorter period.</Callout>
                )}
                <DayChart usage={usage} group={shown} measure={measure} nameOf={(key) => nameOf(shown, key)} />
              </>
            )
          }
        </Loaded>
        {query.data?.rows.length !== 0 && (
          <Columns>
            <Stack>
              <Breakdown group="provider" since={since} nameOf={nameOf} />
              <Breakdown group="model" since={since} nameOf={nameOf} />
            </Stack>
            <Breakdown group="plan" since={since} nameOf={nameOf} />
          </Columns>
        )}
        {total && total.turns > 0 && (
          <p className={styles.note}>
            Costs are at list price, whatever a subscription charges. Days begin at midnight in {query.data?.timeZone}.
            {total.estimatedUsd > 0 && " ~ marks a cost that is partly estimated from the price table."}
            {isPartlyUnknown(total) && " + marks an amount that leaves out what has no price or was not metered."}
          </p>
        )}
      </Stack>
    </Section>
  );
}
