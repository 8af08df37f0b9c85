// The queue of one target: its batch, and what waits behind that.

import { Pause, Play } from "lucide-react";
import type { ReactNode } from "react";
import { firstLine } from "../../../src/protocol/text.ts";
import type { QueueView, SubmissionView } from "../../../src/protocol/views.ts";
import { useAction } from "../../data/queries.ts";
import { caller } from "../../data/session.ts";
import { links } from "../../links.ts";
import { Button } from "../../ui/button.tsx";
import { List, More, Row } from "../../ui/list.tsx";
import { Section } from "../../ui/page.tsx";
import { Callout } from "../../ui/states.tsx";
import { Badge, StatusBadge } from "../../ui/status.tsx";
import { Muted, Time } from "../../ui/text.tsx";
import styles from "./queue.module.css";
import { SubmissionMenu } from "./submission-menu.tsx";

type Batch = NonNullable<QueueView["batch"]>;

const mostShown = 100;

function describeBatch({ submissionIds: { length }, busyWith, passed, failed }: Batch, target: string): string {
  if (passed > 0) return `${passed} passed, and ${passed === 1 ? "lands" : "land"} next`;
  if (busyWith === null) return "Goes on when the queue does";
  if (busyWith === 0) return `Testing whether ${target} fails by itself`;
  if (failed === null) return length === 1 ? "Testing it" : "Testing them together";
  if (failed === 1) return "The first failed alone. Testing it once more";
  return `${failed} failed together. Testing the first ${busyWith} to find the cause`;
}

function PlaceInBatch({ batch: { busyWith, passed, failed }, index }: { batch: Batch; index: number }): ReactNode {
  if (index < passed) return <Badge tone="success">Passed</Badge>;
  if (index < (busyWith ?? 0)) return <Badge tone="accent">Testing</Badge>;
  return index < (failed ?? 0) ? <Badge tone="warning">Suspect</Badge> : <Badge>Next</Badge>;
}

function SubmissionRow({ submission, badge }: { submission: SubmissionView; badge?: ReactNode }): ReactNode {
  const { id, title, taskId, status, reviewer, reason, createdAt } = submission;
  const waitsFor = reviewer && `waits for ${reviewer === "person" ? "your" : `${reviewer}'s`} review`;
  const note = waitsFor || (status === "held" && reason && firstLine(reason, 200));

  return (
    <Row
      link={links.submission(id)}
      title={title}
      about={
        <>
          {taskId} · <Time at={createdAt} />
          {note && ` · ${note}`}
        </>
      }
    >
      {badge ?? <StatusBadge status={status} />}
      <SubmissionMenu submission={submission} />
    </Row>
  );
}

function Group({ title, submissions }: { title: string; submissions: SubmissionView[] }): ReactNode {
  if (submissions.length === 0) return null;

  return (
    <>
      <h3 className={styles.group}>
        {title} <span>{submissions.length}</span>
      </h3>
      {submissions.slice(0, mostShown).map((submission) => (
        <SubmissionRow key={submission.id} submission={submission} />
      ))}
      <More amount={submissions.length - mostShown} />
    </>
  );
}

export function TargetQueue({ queue, name }: { queue: QueueView; name: string }): ReactNode {
  const { repositoryId, target, paused, batch, submissions } = queue;
  const toggle = useAction(paused ? "queues.resume" : "queues.pause");
  const members = batch?.submissionIds.flatMap((id) => submissions.filter((each) => each.id === id)) ?? [];
  const stacking = batch ? [] : submissions.filter(({ status }) => status === "gating");
  const others = submissions.filter((each) => !members.includes(each) && !stacking.includes(each));
  const isStopped = ({ status }: SubmissionView): boolean => status === "in-review" || status === "held";

  const action = caller.canWrite && (
    <Button icon={paused ? Play : Pause} isBusy={toggle.isPending} onClick={() => toggle.run({ repositoryId, target })}>
      {paused ? "Resume" : "Pause"}
    </Button>
  );

  return (
    <Section title={`Into ${name}`} count={submissions.length} actions={action}>
      {paused && (
        <Callout tone="warning">Paused. A gate that is running goes on to its end, and nothing more lands.</Callout>
      )}
      <List>
        {batch && members.length > 0 && (
          <h3 className={styles.group} aria-live="polite">
            Batch of {members.length} <span>{describeBatch(batch, target)}</span>
          </h3>
        )}
        {batch &&
          members.map((member) => (
            <SubmissionRow
              key={member.id}
              submission={member}
              badge={<PlaceInBatch batch={batch} index={batch.submissionIds.indexOf(member.id)} />}
            />
          ))}
        {stacking.length > 0 && (
          <h3 className={styles.group}>
            Batch of {stacking.length} <span>Starts once no other gate of this repository is running</span>
          </h3>
        )}
        {stacking.map((member) => (
          <SubmissionRow key={member.id} submission={member} badge={<Badge>Next</Badge>} />
        ))}
        <Group title="Waiting" submissions={others.filter((each) => !isStopped(each))} />
        <Group title="In review" submissions={others.filter(({ status }) => status === "in-review")} />
        <Group title="Held" submissions={others.filter(({ status }) => status === "held")} />
        {submissions.length === 0 && <Row title={<Muted>Nothing waits to land</Muted>} />}
      </List>
    </Section>
  );
}
