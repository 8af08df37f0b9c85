// What is running, what is about to land, and what ended today.

import { GitCommitHorizontal, GitMerge, Workflow } from "lucide-react";
import type { ReactNode } from "react";
import type { OutputOf } from "../../../src/protocol/operations/index.ts";
import { firstLine } from "../../../src/protocol/text.ts";
import { links } from "../../links.ts";
import { PlanRow } from "../../parts/plan-row.tsx";
import { List, More, Row } from "../../ui/list.tsx";
import { Section } from "../../ui/page.tsx";
import { Empty } from "../../ui/states.tsx";
import { StatusBadge, StatusIcon } from "../../ui/status.tsx";
import { Commit, Time } from "../../ui/text.tsx";

type Overview = OutputOf<"overview.get">;

const mostQueued = 10;

export function Running({ overview: { running, runningCount } }: { overview: Overview }): ReactNode {
  return (
    <Section title="Running" count={runningCount}>
      {runningCount === 0 ? (
        <Empty icon={Workflow} title="No plan is running" />
      ) : (
        <List>
          {running.map((plan) => (
            <PlanRow key={plan.id} {...plan} />
          ))}
          <More amount={runningCount - running.length} />
        </List>
      )}
    </Section>
  );
}

export function Queue({ queues }: OutputOf<"queues.list">): ReactNode {
  const submissions = queues.flatMap((queue) => queue.submissions);

  return (
    <Section title="Queue" count={submissions.length}>
      {queues.length === 0 ? (
        <Empty icon={GitMerge} title="Nothing waits to land" />
      ) : (
        <List>
          {queues
            .filter(({ paused }) => paused)
            .map(({ repositoryId, target }) => (
              <Row key={repositoryId + target} link={links.queue()} title={`Nothing lands on ${target}`}>
                <StatusBadge status="paused" />
              </Row>
            ))}
          {submissions.slice(0, mostQueued).map(({ id, title, status, reason }) => (
            <Row
              key={id}
              link={links.submission(id)}
              title={title}
              about={status === "held" && reason && firstLine(reason, 200)}
            >
              <StatusBadge status={status} />
            </Row>
          ))}
          <More amount={submissions.length - mostQueued} />
        </List>
      )}
    </Section>
  );
}

export function Landed({ count, latest }: Overview["landed"]): ReactNode {
  return (
    <Section title="Landed today" count={count}>
      {count === 0 ? (
        <Empty icon={GitCommitHorizontal} title="Nothing has landed today" />
      ) : (
        <List>
          {latest.map(({ planId, taskId, title, commit, finishedAt }) => (
            <Row
              key={planId + taskId}
              link={links.task(planId, taskId)}
              icon={<StatusIcon status="landed" />}
              title={title}
            >
              {commit && <Commit id={commit} />}
              <Time at={finishedAt} />
            </Row>
          ))}
          <More amount={count - latest.length} />
        </List>
      )}
    </Section>
  );
}

export function Failed({ count, latest }: Overview["failed"]): ReactNode {
  if (count === 0) return null;

  return (
    <Section title="Failed today" count={count}>
      <List>
        {latest.map(({ planId, taskId, title, reason, finishedAt }) => (
          <Row
            key={planId + taskId}
            link={links.task(planId, taskId)}
            icon={<StatusIcon status="failed" />}
            title={title}
            about={reason && firstLine(reason, 200)}
          >
            <Time at={finishedAt} />
          </Row>
        ))}
        <More amount={count - latest.length} />
      </List>
    </Section>
  );
}
