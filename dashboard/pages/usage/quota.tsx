import { Gauge } from "lucide-react";
import type { ReactNode } from "react";
import type { AccountView, Band, WindowView } from "../../../src/protocol/quota.ts";
import { formatDuration } from "../../../src/protocol/text.ts";
import { anyOf, useAction, useRead } from "../../data/queries.ts";
import { caller } from "../../data/session.ts";
import { Button } from "../../ui/button.tsx";
import { FirstFew } from "../../ui/first-few.tsx";
import { List } from "../../ui/list.tsx";
import { Section } from "../../ui/page.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { Badge, type Tone } from "../../ui/status.tsx";
import { formatShare, Muted, Time, useNow } from "../../ui/text.tsx";
import { toast } from "../../ui/toast.tsx";
import { GaugeLine, Gauges } from "./gauges.tsx";

const bands: Record<Band, { label: string; tone: Tone }> = {
  prefer: { label: "Prefer", tone: "success" },
  normal: { label: "Normal", tone: "success" },
  caution: { label: "Caution", tone: "warning" },
  avoidLarge: { label: "Small tasks only", tone: "warning" },
  hardAvoid: { label: "Avoid", tone: "danger" },
};
const staleMs = 15 * 60_000;
const hourMs = 3_600_000;

function span(durationMs: number): string {
  const hours = Math.round(durationMs / hourMs);
  if (hours >= 48) return `${Math.floor(hours / 24)}d ${hours % 24}h`;
  return formatDuration(Math.max(1, Math.round(durationMs / 60_000)) * 60_000);
}

function In({ at }: { at: string }): ReactNode {
  const now = useNow();
  return (
    <time dateTime={at} title={new Date(at).toLocaleString()}>
      in {span(Date.parse(at) - now)}
    </time>
  );
}

function forecast({ resetsAt, ratePerHour, utilization, projected }: WindowView): string {
  if (resetsAt === null) return "Has reset";
  if (utilization >= 1) return "Spent";
  if (ratePerHour === null) return "Rate unknown";
  if (ratePerHour === 0) return "Idle";

  const rate = `+${(ratePerHour * 100).toFixed(1)}% an hour`;
  if (projected <= 1) return `${rate}, ${formatShare(projected)} at the reset`;
  return `${rate}, runs out in ${span(((1 - utilization) / ratePerHour) * hourMs)}`;
}

function Window({ view, target }: { view: WindowView; target: number }): ReactNode {
  const { window, utilization, projected, resetsAt, observedAt, band } = view;
  const isStale = useNow() - Date.parse(observedAt) > staleMs;

  return (
    <GaugeLine
      label={window}
      value={formatShare(utilization)}
      used={utilization}
      forecast={projected}
      mark={target}
      tone={bands[band].tone}
    >
      <span>
        {forecast(view)}
        {isStale && (
          <>
            {" "}
            · sampled <Time at={observedAt} />
          </>
        )}
      </span>
      {resetsAt && (
        <span>
          Resets <In at={resetsAt} />
        </span>
      )}
    </GaugeLine>
  );
}

function Standing({ provider, band, known, blockedUntil }: AccountView): ReactNode {
  const unblock = useAction("quota.unblock");
  if (blockedUntil === null)
    return known ? <Badge tone={bands[band].tone}>{bands[band].label}</Badge> : <Badge>Unknown</Badge>;

  async function lift(): Promise<void> {
    if (await unblock.run({ provider })) toast(`Work goes to ${provider} again.`);
  }

  return (
    <>
      <Badge tone="danger">
        Blocked, lifts <In at={blockedUntil} />
      </Badge>
      {caller.canWrite && (
        <Button isBusy={unblock.isPending} onClick={lift}>
          Unblock
        </Button>
      )}
    </>
  );
}

function Account(view: AccountView): ReactNode {
  const { provider, account, inUse, known, target, windows } = view;
  const label = account === "default" ? "" : ` (${account}${inUse ? "" : ", not in use"})`;

  return (
    <Gauges name={provider + label} end={<Standing {...view} />}>
      {windows.map((each) => (
        <Window key={each.window} view={each} target={target} />
      ))}
      {!known && <Muted>It has reported no quota.</Muted>}
    </Gauges>
  );
}

export function Quota(): ReactNode {
  // A sample is an event only if it changes the band.
  const query = useRead("quota.list", {}, { staleOn: anyOf("quota.", "turn.ended"), everyMs: 15_000 });

  return (
    <Section title="Quota">
      <Loaded query={query}>
        {({ accounts }) =>
          accounts.length === 0 ? (
            <Empty icon={Gauge} title="Quota is unknown">
              Claude and ChatGPT plans report their usage windows during a turn.
            </Empty>
          ) : (
            <FirstFew items={accounts} most={6}>
              {(shown) => (
                <List>
                  {shown.map((each) => (
                    <Account key={`${each.provider} ${each.account}`} {...each} />
                  ))}
                </List>
              )}
            </FirstFew>
          )
        }
      </Loaded>
    </Section>
  );
}
