// What there is to know of an agent, beside its transcript.

import { Link } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { count } from "../../../src/protocol/text.ts";
import { anyOf, useRead } from "../../data/queries.ts";
import { links } from "../../links.ts";
import { Facts } from "../../parts/facts.tsx";
import { Cost } from "../../ui/cost.tsx";
import { StatusIcon } from "../../ui/status.tsx";
import { Commit, formatCount, formatShare, Muted, Time, Words } from "../../ui/text.tsx";
import styles from "./agent.module.css";
import { Driver } from "./driver.tsx";
import { type Agent, whyNotDrive } from "./refusals.ts";
import { ContextGauge, changesRoster, statusOf } from "./standing.tsx";
import type { Control } from "./use-control.ts";

function Group({ title, figure, children }: { title: string; figure?: ReactNode; children: ReactNode }): ReactNode {
  return (
    <section className={styles.group} aria-label={title}>
      <header>
        <h2>{title}</h2>
        {figure}
      </header>
      {children}
    </section>
  );
}

function Context({ context }: Pick<Agent, "context">): ReactNode {
  if (!context) return null;

  const { used, size } = context;
  return (
    <Group title="Context" figure={size && formatShare(used / size)}>
      <ContextGauge context={context} />
      <Muted>
        {size
          ? `${formatCount(used)} of ${formatCount(size)} tokens`
          : `${formatCount(used)} tokens. Its limit is not known yet.`}
      </Muted>
    </Group>
  );
}

function Spending({ agent: { id, planId, state } }: { agent: Agent }): ReactNode {
  const { data } = useRead(
    "usage.get",
    { agentId: id, planId: planId ?? undefined, by: "model" },
    { staleOn: ({ agentId }) => agentId === id, everyMs: state === "busy" ? 3000 : undefined },
  );
  if (!data?.total.turns) return null;

  const { total, rows } = data;
  const isMetered = total.inputTokens > 0 || total.unmeteredTurns === 0;
  return (
    <Group title="Cost" figure={<Cost usage={total} unknown="Unknown" />}>
      <Facts
        facts={{
          Model: rows.flatMap(({ model }) => model ?? []).join(", "),
          Input: isMetered && `${formatCount(total.inputTokens)}, ${formatCount(total.cachedTokens)} cached`,
          Output: isMetered && formatCount(total.outputTokens),
          Turns: `${total.turns}${total.unmeteredTurns > 0 ? `, ${total.unmeteredTurns} not metered` : ""}`,
        }}
      />
    </Group>
  );
}

function Provider({ agent: { id, provider } }: { agent: Agent }): ReactNode {
  const { data } = useRead("routes.ofAgent", { agentId: id }, { staleOn: anyOf("agent.routed") });

  return (
    <Group title="Provider" figure={provider}>
      {data?.routes.length === 0 && <Muted>It was named or is the default, so Muster made no choice.</Muted>}
      {data?.routes.map(({ at, provider, summary, reasons }) => (
        <details key={at + provider}>
          <summary>
            <Words text={summary} />{" "}
            <Muted>
              <Time at={at} />
            </Muted>
          </summary>
          {reasons.map((reason) => (
            <p key={reason}>
              <Muted>{reason}</Muted>
            </p>
          ))}
        </details>
      ))}
    </Group>
  );
}

function Children({ name }: { name: string }): ReactNode {
  const { data } = useRead("agents.list", { all: true }, { staleOn: changesRoster });
  const children = data?.agents.filter(({ parent }) => parent === name) ?? [];
  if (children.length === 0) return null;

  return (
    <Group title="Children" figure={count(children.length, "agent")}>
      {children.map((child) => (
        <Link key={child.id} {...links.agent(child.name)} className={styles.child}>
          <StatusIcon status={statusOf(child)} /> <span>{child.name}</span> <Muted>{child.provider}</Muted>
        </Link>
      ))}
    </Group>
  );
}

export function Details({ agent, control }: { agent: Agent; control: Control }): ReactNode {
  const { name, kind, provider, planId, taskId, parent, team, tags, branch, target, base, savedRef } = agent;
  const hasModel = kind === "spawned" && provider !== "command";

  return (
    <aside className={styles.details} aria-label="Details">
      {(agent.driver || !whyNotDrive(agent)) && (
        <Group title="Driver">
          <Driver agent={agent} control={control} />
        </Group>
      )}
      <Context context={agent.context} />
      {hasModel && <Spending agent={agent} />}
      {hasModel && <Provider agent={agent} />}
      <Children name={name} />
      <Group title="About">
        <Facts
          facts={{
            Task: planId && taskId && <Link {...links.task(planId, taskId)}>{taskId}</Link>,
            Plan: planId && <Link {...links.plan(planId)}>{planId}</Link>,
            Parent: parent && <Link {...links.agent(parent)}>{parent}</Link>,
            Team: team !== planId && team,
            Wakes: kind === "attached" && (agent.wakeable ? "When mail comes" : "No. It sees mail when it looks."),
            Tags: tags.join(", "),
            Branch: branch && <code>{branch}</code>,
            Target: target && (
              <>
                <code>{target}</code>
                {base && (
                  <>
                    {" "}
                    from <Commit id={base} />
                  </>
                )}
              </>
            ),
            Saved: savedRef && <code>{savedRef}</code>,
            Mail: provider !== "command" && <Link {...links.conversation(name)}>Open the chat</Link>,
          }}
        />
      </Group>
    </aside>
  );
}
