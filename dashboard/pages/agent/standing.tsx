// How an agent stands, the same on the roster and on its page.

import type { ReactNode } from "react";
import type { AgentView } from "../../../src/protocol/views.ts";
import { anyOf } from "../../data/queries.ts";
import { Meter } from "../../ui/meter.tsx";
import type { Status } from "../../ui/status.tsx";
import { formatCount } from "../../ui/text.tsx";

export function statusOf({ kind, online, state }: AgentView): Status {
  if (kind === "attached") return online ? "online" : "offline";
  return state;
}

export const changesRoster = anyOf("agent.", "turn.", "control.", "task.", "team.", "workspace.", "plan.");

/** Nothing, if the provider does not say how much fits. */
export function ContextGauge({ context }: Pick<AgentView, "context">): ReactNode {
  if (!context?.size) return null;

  const { used, size } = context;
  const tone = used > size * 0.9 ? "danger" : used > size * 0.7 ? "warning" : "accent";
  return (
    <Meter
      label={`Context: ${formatCount(used)} of ${formatCount(size)} tokens`}
      total={size}
      parts={[{ value: used, tone }]}
    />
  );
}
