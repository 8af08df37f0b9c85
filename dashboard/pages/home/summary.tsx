import type { ReactNode } from "react";
import type { OutputOf } from "../../../src/protocol/operations/index.ts";
import { count } from "../../../src/protocol/text.ts";
import type { RequestView } from "../../../src/protocol/views.ts";
import { anyOf, useRead } from "../../data/queries.ts";
import { links } from "../../links.ts";
import { Cost } from "../../ui/cost.tsx";
import { Figure, Figures } from "../../ui/meter.tsx";
import { formatCount, Time } from "../../ui/text.tsx";

interface SummaryProps {
  overview: OutputOf<"overview.get">;
  requests: RequestView[] | undefined;
}

function Spend(): ReactNode {
  // A turn spends as it goes, which is no event.
  const { data } = useRead("usage.get", { since: "today" }, { staleOn: anyOf("turn.ended"), everyMs: 15_000 });
  if (!data) return <Figure label="Spent today">–</Figure>;

  const { inputTokens, outputTokens, unmeteredTurns } = data.total;
  const tokens = `${formatCount(inputTokens + outputTokens)} tokens`;
  return (
    <Figure
      label="Spent today"
      link={links.usage()}
      about={unmeteredTurns > 0 ? `${count(unmeteredTurns, "turn")} not metered` : `${tokens}, list price`}
    >
      <Cost usage={data.total} unknown="Unknown" />
    </Figure>
  );
}

export function Summary({ overview: { running, runningCount, landed, failed }, requests }: SummaryProps): ReactNode {
  const oldest = requests?.[0];
  const working = running.reduce((sum, { tasks }) => sum + (tasks["in-progress"] ?? 0), 0);

  return (
    <Figures>
      <Figure
        label="Needs you"
        tone={oldest && "warning"}
        about={
          oldest ? (
            <>
              First asked <Time at={oldest.createdAt} />
            </>
          ) : (
            requests && "Nothing waits"
          )
        }
      >
        {requests?.length ?? "–"}
      </Figure>
      <Figure label="Running plans" about={`${count(working, "task")} in progress`}>
        {runningCount}
      </Figure>
      <Figure label="Landed today" about={failed.count > 0 ? `${failed.count} failed` : "None failed"}>
        {landed.count}
      </Figure>
      <Spend />
    </Figures>
  );
}
