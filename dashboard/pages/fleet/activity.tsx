// The activity log. Its newest page is live, and an older one holds still while it is read.

import { Link } from "@tanstack/react-router";
import { ScrollText } from "lucide-react";
import type { ReactNode } from "react";
import type { EventType, MusterEvent } from "../../../src/protocol/events.ts";
import { clip } from "../../../src/protocol/text.ts";
import { anyOf, useRead } from "../../data/queries.ts";
import { isRelayAdmin } from "../../data/session.ts";
import { type Address, links } from "../../links.ts";
import { Choice, oneOf, useChoices } from "../../parts/choices.tsx";
import { Button, LinkButton } from "../../ui/button.tsx";
import { Input } from "../../ui/field.tsx";
import { Stack } from "../../ui/page.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { Words } from "../../ui/text.tsx";
import styles from "./fleet.module.css";

// biome-ignore format: a list to read across
const problems: EventType[] = [
  "agent.failed", "agent.parked", "workspace.failed", "task.returned", "lease.lost", "budget.warned", "mail.unanswered",
  "submission.refused", "submission.flaked", "submission.conflicted", "submission.failed", "submission.held",
  "pullRequest.failed", "pullRequest.diverged", "schedule.failed", "connector.failed",
];

const kinds = {
  "": { label: "All events", types: undefined },
  problems: { label: "Problems", types: problems.join() },
  plans: { label: "Plans and tasks", types: "plan,task,lease,schedule" },
  agents: { label: "Agents and turns", types: "agent,turn,workspace,control" },
  landing: { label: "Landing", types: "submission,review,queue,pullRequest,conflict,claim" },
  requests: { label: "Requests", types: "request" },
  mail: { label: "Mail", types: "message,delivery,channel,mail,artifact" },
  teams: { label: "Teams", types: "team,template,blackboard,memory" },
  usage: { label: "Quota and budgets", types: "quota,budget" },
  access: { label: "People, tokens and connectors", types: "person,token,connector" },
  system: { label: "Runners and projects", types: undefined },
};

const pageSize = 50;
const times = new Intl.DateTimeFormat("en-US", {
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  hourCycle: "h23",
});

function linkOf({ data, planId, taskId }: MusterEvent): Address | undefined {
  if ("requestId" in data) return links.request(data.requestId);
  if ("submissionId" in data) return links.submission(data.submissionId);
  if ("teamId" in data) return links.team(data.teamId);
  if (!planId) return undefined;
  return taskId ? links.task(planId, taskId) : links.plan(planId);
}

function Entry({ event, names }: { event: MusterEvent; names: Record<string, string> }): ReactNode {
  const { at, type, actor, planId, taskId, agentId, text } = event;
  const agent = names[agentId ?? ""];
  const words = clip(text, 400);
  // Some events name their agent themselves.
  const subject = taskId ?? (agent && words.split(" ").includes(agent) ? undefined : agent);
  const link = linkOf(event) ?? (agent ? links.agent(agent) : undefined);
  const source = [names[planId ?? ""], actor !== "relay" && `by ${actor}`].filter(Boolean).join(" · ");

  return (
    <li>
      <time dateTime={at}>{times.format(new Date(at))}</time>
      <p data-tone={problems.includes(type) ? "warning" : undefined} title={type}>
        {subject && link && (
          <>
            <Link {...link}>{subject}</Link>{" "}
          </>
        )}
        {link && !subject ? (
          <Link {...link} className={styles.plain}>
            <Words text={words} />
          </Link>
        ) : (
          <Words text={words} />
        )}
      </p>
      <span className={styles.source} title={source}>
        {source}
      </span>
    </li>
  );
}

function Filters({ kind, plan, who }: { kind: string; plan: string; who: string }): ReactNode {
  const [, choose] = useChoices();
  const plans =
    useRead("plans.list", { limit: 200 }, { staleOn: anyOf("plan.started", "plan.deleted") }).data?.plans ?? [];
  const filter = (changes: Record<string, string | undefined>): void => choose({ ...changes, before: undefined });
  const offered = Object.entries(kinds).filter(([name]) => name !== "system" || isRelayAdmin());
  const chooseWho = (typed: string): void => {
    if (typed.trim() !== who) filter({ who: typed.trim() || undefined });
  };

  return (
    <search className={styles.filters}>
      <Choice
        label="Kind"
        options={Object.fromEntries(offered.map(([name, { label }]) => [name, label]))}
        value={kind}
        onChoose={(kind) => filter({ kind })}
      />
      <Choice
        label="Plan"
        options={{
          "": "All plans",
          ...(plan && { [plan]: plan }),
          ...Object.fromEntries(plans.map(({ id, title }) => [id, clip(title, 60)])),
        }}
        value={plan}
        onChoose={(plan) => filter({ plan })}
      />
      <Input
        ref={(input) => {
          if (input && input !== document.activeElement) input.value = who;
        }}
        aria-label="Agent or person"
        placeholder="Agent or person"
        onBlur={({ target }) => chooseWho(target.value)}
        onKeyDown={({ key, currentTarget }) => key === "Enter" && chooseWho(currentTarget.value)}
      />
      {(kind || plan || who) && (
        <Button kind="quiet" onClick={() => filter({ kind: undefined, plan: undefined, who: undefined })}>
          Clear
        </Button>
      )}
    </search>
  );
}

export function Activity(): ReactNode {
  const [choices] = useChoices();
  const { plan = "", who = "", before } = choices;
  const kind = oneOf(kinds, choices.kind, "");
  const isSystem = kind === "system";
  const query = useRead(
    "activity.search",
    {
      types: kinds[kind].types,
      planId: plan || undefined,
      who: who || undefined,
      stream: isSystem ? "system" : "project",
      before,
      limit: pageSize,
    },
    // The page follows only the project's stream.
    { staleOn: () => !before, everyMs: isSystem && !before ? 5000 : undefined },
  );
  const { before: _, ...filters } = choices as Record<string, string>;
  const pageAt = (search: Record<string, string>): Address => ({
    ...links.fleetSection("activity"),
    search: { ...filters, ...search },
  });

  return (
    <Stack>
      <Filters kind={kind} plan={plan} who={who} />
      <Loaded query={query}>
        {({ events, names, older }) =>
          events.length === 0 ? (
            <Empty
              icon={ScrollText}
              title={kind || plan || who || before ? "No event matches" : "Nothing has happened yet"}
            >
              {older && "There are older events to look through."}
            </Empty>
          ) : (
            <ol aria-label="Activity" className={styles.events}>
              {events.map((event) => (
                <Entry key={event.cursor} event={event} names={names} />
              ))}
            </ol>
          )
        }
      </Loaded>
      <div className={styles.buttons}>
        {before && <LinkButton link={pageAt({})}>Newest</LinkButton>}
        {query.data?.older && <LinkButton link={pageAt({ before: query.data.older })}>Older</LinkButton>}
      </div>
    </Stack>
  );
}
