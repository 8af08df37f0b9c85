// Why work may not be moving, where no request says so.

import type { ReactNode } from "react";
import { count } from "../../../src/protocol/text.ts";
import { anyOf, useRead } from "../../data/queries.ts";
import { Callout } from "../../ui/states.tsx";
import { Words } from "../../ui/text.tsx";

const mostReasons = 3;

export function RunnerNotice(): ReactNode {
  const { data } = useRead("runners.list", {}, { staleOn: () => false, everyMs: 10_000 });
  if (!data || data.runners.some(({ online }) => online)) return null;

  return (
    <Callout tone="warning">
      <Words text="No runner is online, so no work moves. `muster up` starts one." />
    </Callout>
  );
}

export function Parked(): ReactNode {
  const { data } = useRead("agents.list", {}, { staleOn: anyOf("agent.parked", "agent.unparked", "agent.stopped") });
  const reasons = data?.agents.flatMap(({ parked }) => parked?.reason ?? []) ?? [];
  if (reasons.length === 0) return null;

  return (
    <Callout tone="warning">
      <strong>{count(reasons.length, "agent")} parked.</strong>{" "}
      <Words text={[...new Set(reasons)].slice(0, mostReasons).join("\n")} />
    </Callout>
  );
}
