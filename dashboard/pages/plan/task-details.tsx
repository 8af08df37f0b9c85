// All that is known of a task but its log and its diff.

import { Link } from "@tanstack/react-router";
import type { ReactNode } from "react";
import type { MusterEvent } from "../../../src/protocol/events.ts";
import { describeTarget, repositoryOfTask } from "../../../src/protocol/plan-repositories.ts";
import { isSuccess } from "../../../src/protocol/task-progress.ts";
import { clip, count } from "../../../src/protocol/text.ts";
import type { TaskView } from "../../../src/protocol/views.ts";
import { useRead } from "../../data/queries.ts";
import { caller } from "../../data/session.ts";
import { links } from "../../links.ts";
import { Duration } from "../../parts/duration.tsx";
import { Facts } from "../../parts/facts.tsx";
import { RequestCard } from "../../parts/request-card.tsx";
import { CodeBlock } from "../../ui/code-block.tsx";
import { Cost, hasCost } from "../../ui/cost.tsx";
import { List, More, Row } from "../../ui/list.tsx";
import { Markdown } from "../../ui/markdown.tsx";
import { Section } from "../../ui/page.tsx";
import { Callout } from "../../ui/states.tsx";
import { StatusBadge, StatusIcon, toneOf } from "../../ui/status.tsx";
import { Code, Commit, formatCount, Muted, Time, Words } from "../../ui/text.tsx";
import { hasFallen, useBoard } from "./board.ts";
import type { Spot } from "./layout.ts";
import styles from "./plan.module.css";

const mostLinked = 20;
const longestOutput = 50_000;

export function WebLink({ url }: { url: string }): ReactNode {
  if (!/^https?:\/\//.test(url)) return url;
  return (
    <a href={url} target="_blank" rel="noreferrer" className={styles.link}>
      {url}
    </a>
  );
}

/** Those that still hold something up come first. */
function Linked({ title, spots = [] }: { title: string; spots: Spot[] | undefined }): ReactNode {
  const { tasks, linkTo } = useBoard();
  const isDone = ({ status }: TaskView): number => Number(isSuccess(status));
  const linked = spots.flatMap(({ id }) => tasks.get(id) ?? []).sort((one, other) => isDone(one) - isDone(other));
  if (linked.length === 0) return null;

  return (
    <Section title={title} count={linked.length}>
      <List>
        {linked.slice(0, mostLinked).map(({ id, title, status }) => (
          <Row key={id} link={linkTo(id)} icon={<StatusIcon status={status} />} title={title} />
        ))}
        <More amount={linked.length - mostLinked} />
      </List>
    </Section>
  );
}

interface Key {
  planId: string;
  taskId: string;
}

function Work(key: Key): ReactNode {
  const staleOn = ({ type, planId }: MusterEvent): boolean => type === "plan.edited" && planId === key.planId;
  const entry = useRead("plans.outline", key, { enabled: caller.canWrite, staleOn }).data?.tasks[0]?.entry;
  const text = entry?.run ?? entry?.prompt ?? entry?.approval;
  if (typeof text !== "string") return null;

  return (
    <Section title={entry?.run ? "Command" : entry?.prompt ? "Prompt" : "Question"}>
      <CodeBlock text={text} />
    </Section>
  );
}

function WhyProvider({ provider, ...key }: Key & { provider: string }): ReactNode {
  const { data } = useRead("routes.ofTask", key, { staleOn: ({ planId }) => planId === key.planId });
  if (!data) return null;

  const { routes, reasons } = data;
  const reasonList = (lines: string[]): ReactNode => (
    <ul className={styles.reasons}>
      {[...new Set(lines)].map((line) => (
        <li key={line}>
          <Words text={line} />
        </li>
      ))}
    </ul>
  );

  return (
    <Section title="Why this provider">
      {routes.map(({ at, cause, summary, reasons }) => (
        <div key={at + cause}>
          <Words text={summary} />{" "}
          <Muted>
            <Time at={at} />
          </Muted>
          {reasonList(reasons)}
        </div>
      ))}
      {reasons.length > 0 && <div>No provider can take it now.{reasonList(reasons)}</div>}
      {routes.length + reasons.length === 0 && (
        <Muted>
          {provider === "auto"
            ? "One is chosen when it starts."
            : `The plan or its settings name ${provider}, so there was no choice to make.`}
        </Muted>
      )}
    </Section>
  );
}

function Submissions(key: Key): ReactNode {
  const query = useRead("submissions.list", { ...key, limit: 20 }, { staleOn: ({ planId }) => planId === key.planId });
  const submissions = query.data?.submissions ?? [];
  if (submissions.length === 0) return null;

  return (
    <Section title="Handed in" count={submissions.length}>
      <List>
        {submissions.map(({ id, commit, status, createdAt }) => (
          <Row key={id} link={links.submission(id)} title={commit ? <Commit id={commit} /> : "No commit"}>
            <Time at={createdAt} />
            <StatusBadge status={status} />
          </Row>
        ))}
      </List>
    </Section>
  );
}

function TaskFacts({ task }: { task: TaskView }): ReactNode {
  const { plan, layout, linkTo } = useBoard();
  const { provider, agent, holder, usage, startedAt, finishedAt, commit, partOf, follows, savedRef, pullRequest } =
    task;
  const doer = holder ?? (provider !== "command" && agent);
  const step = layout.spots.get(task.id)?.step;

  return (
    <Facts
      facts={{
        Provider: provider !== "none" && [provider, task.account].filter(Boolean).join(" · "),
        Agent: doer && <Link {...links.agent(doer)}>{doer}</Link>,
        "Lands on": plan.repositories && describeTarget(repositoryOfTask(plan, task)),
        Owner: task.owner,
        Lane: task.lane,
        Scope: task.scope,
        References: task.references?.join(", "),
        "Critical path": step !== undefined && `Step ${step + 1}`,
        "Part of": partOf && <Link {...linkTo(partOf)}>{partOf}</Link>,
        Follows: follows && <Link {...linkTo(follows)}>{follows}</Link>,
        Time: startedAt && (
          <>
            <Duration from={startedAt} to={finishedAt} />{" "}
            <Muted>
              · started <Time at={startedAt} />
            </Muted>
          </>
        ),
        Cost: (hasCost(usage) || usage.inputTokens > 0) && (
          <>
            <Cost usage={usage} unknown="Unknown" />{" "}
            {usage.inputTokens > 0 && (
              <Muted>
                · {formatCount(usage.inputTokens)} tokens in, {formatCount(usage.outputTokens)} out
              </Muted>
            )}
          </>
        ),
        "Sent back": task.returns > 0 && count(task.returns, "time"),
        Commit: commit && <Commit id={commit} />,
        "Pull request": pullRequest && <WebLink url={pullRequest} />,
        "Saved as": savedRef && <Code>{savedRef}</Code>,
        "Folder kept": task.keptBecause,
      }}
    />
  );
}

export function TaskDetails({ task }: { task: TaskView }): ReactNode {
  const { plan, layout } = useBoard();
  const { id, status, provider, doing, reason, summary, output } = task;
  const key = { planId: plan.id, taskId: id };
  const spot = layout.spots.get(id);
  const requests = plan.requests.filter(({ taskId }) => taskId === id);

  return (
    <>
      {requests.map((request) => (
        <RequestCard key={request.id} request={request} />
      ))}
      {doing && requests.length === 0 && (
        <Callout tone={toneOf(status)}>
          <Words
            text={doing.replace(
              /^(waits|setting|working|parked)/,
              (word) => word.charAt(0).toUpperCase() + word.slice(1),
            )}
          />
        </Callout>
      )}
      {reason && (hasFallen(task) || status === "skipped") && (
        <Section title={status === "failed" ? "Why it failed" : `Why it was ${status}`}>
          <CodeBlock text={reason} />
        </Section>
      )}
      <TaskFacts task={task} />
      {summary && (
        <Section title="Summary">
          <Markdown text={summary} />
        </Section>
      )}
      {output !== undefined && output !== summary && (
        <Section title="Output">
          <CodeBlock
            text={clip(typeof output === "string" ? output : JSON.stringify(output, null, 2), longestOutput)}
          />
        </Section>
      )}
      <Linked title="Needs" spots={spot?.needs} />
      <Linked title="Needed by" spots={spot?.dependants} />
      <Work {...key} />
      {provider !== "command" && provider !== "none" && <WhyProvider {...key} provider={provider} />}
      <Submissions {...key} />
    </>
  );
}
