// One look for each status of every thing, the same on every page.

import {
  Circle,
  CircleAlert,
  CircleCheck,
  CircleDashed,
  CircleDot,
  CirclePause,
  CircleSlash,
  CircleX,
  type LucideIcon,
} from "lucide-react";
import type { ReactNode } from "react";
import type { DeliveryView } from "../../src/protocol/mail.ts";
import type * as Statuses from "../../src/protocol/statuses.ts";
import styles from "./status.module.css";

export type Tone = "neutral" | "accent" | "success" | "warning" | "danger";

export type Status =
  | Statuses.PlanStatus
  | Statuses.PlanApproval
  | Statuses.TaskStatus
  | Statuses.AgentState
  | Statuses.TurnOutcome
  | Statuses.WorkspaceStatus
  | Statuses.SubmissionStatus
  | Statuses.RequestStatus
  | DeliveryView["state"]
  | "online"
  | "offline"
  | "paused";

type Look = [Tone, LucideIcon];
const waiting: Look = ["neutral", CircleDashed];
const resting: Look = ["neutral", Circle];
const working: Look = ["accent", CircleDot];
const good: Look = ["success", CircleCheck];
const stuck: Look = ["warning", CircleAlert];
const halted: Look = ["warning", CirclePause];
const bad: Look = ["danger", CircleX];
const over: Look = ["neutral", CircleSlash];

// biome-ignore format: a line for each look
const looks: Record<Status, Look> = {
  pending: waiting, queued: waiting, awaited: waiting, starting: waiting, pinning: waiting, stopping: waiting,
  idle: resting, offline: resting, presented: resting,
  running: working, "in-progress": working, busy: working, active: working, ready: working, gating: working, moving: working,
  succeeded: good, landed: good, done: good, merged: good, passed: good, approved: good, online: good, acknowledged: good,
  blocked: stuck, open: stuck, proposed: stuck, "in-review": stuck, review_requested: stuck, returned: stuck, interrupted: stuck,
  held: halted, parked: halted, paused: halted, suspended: halted,
  failed: bad, conflict: bad, conflicted: bad, refused: bad, denied: bad, dead: bad,
  cancelled: over, skipped: over, stopped: over, abandoned: over, unchanged: over, expired: over, withdrawn: over,
};

export function wordsFor(status: Status): string {
  return status.charAt(0).toUpperCase() + status.slice(1).replace(/[-_]/g, " ");
}

/** A tab may stay open while the relay is upgraded to one with more statuses. */
function lookOf(status: Status): Look {
  return looks[status] ?? resting;
}

export function toneOf(status: Status): Tone {
  return lookOf(status)[0];
}

export function Badge({ tone = "neutral", children }: { tone?: Tone; children: ReactNode }): ReactNode {
  return (
    <span className={styles.badge} data-tone={tone}>
      {children}
    </span>
  );
}

export function StatusBadge({ status }: { status: Status }): ReactNode {
  const [tone, Icon] = lookOf(status);
  return (
    <Badge tone={tone}>
      <Icon /> {wordsFor(status)}
    </Badge>
  );
}

export function StatusIcon({ status }: { status: Status }): ReactNode {
  const [tone, Icon] = lookOf(status);
  return <Icon className={styles.icon} data-tone={tone} role="img" aria-label={wordsFor(status)} />;
}
