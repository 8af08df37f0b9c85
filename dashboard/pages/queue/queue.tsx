import { GitMerge } from "lucide-react";
import type { ReactNode } from "react";
import type { GateRunView, QueueView, SubmissionView } from "../../../src/protocol/views.ts";
import { anyOf, useRead } from "../../data/queries.ts";
import { caller } from "../../data/session.ts";
import { links } from "../../links.ts";
import { List, Row } from "../../ui/list.tsx";
import { Columns, Page, Section, Stack } from "../../ui/page.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { StatusIcon } from "../../ui/status.tsx";
import { Commit, Time } from "../../ui/text.tsx";
import { GateRuns } from "./gate-runs.tsx";
import styles from "./queue.module.css";
import { TargetQueue } from "./target-queue.tsx";

const staleOn = anyOf("submission.", "queue.", "review.", "task.", "plan.");

/** An idle queue is not listed, and a person may want to pause it before its next work comes. */
function withLastUsed(queues: QueueView[], [last]: GateRunView[]): QueueView[] {
  if (queues.length > 0 || !last) return queues;
  return [{ repositoryId: last.repositoryId, target: last.target, paused: false, submissions: [] }];
}

function nameOf({ repositoryId, target }: QueueView, queues: QueueView[]): string {
  return queues.some((other) => other.repositoryId !== repositoryId) ? `${target} of ${repositoryId}` : target;
}

function Landings({ submissions }: { submissions: SubmissionView[] }): ReactNode {
  if (submissions.length === 0) return null;

  return (
    <Section title="Landed lately">
      <List>
        {submissions.map(({ id, title, taskId, target, candidate, createdAt }) => (
          <Row
            key={id}
            link={links.submission(id)}
            icon={<StatusIcon status="landed" />}
            title={title}
            about={
              <>
                {taskId} · into {target} · handed in <Time at={createdAt} />
              </>
            }
          >
            {candidate && <Commit id={candidate} />}
          </Row>
        ))}
      </List>
    </Section>
  );
}

export default function QueuePage(): ReactNode {
  // Some steps of a batch, such as its stacking, have no event.
  const query = useRead("queues.list", {}, { staleOn, everyMs: 2000 });
  const runs = useRead("gateRuns.list", { limit: 15 }, { staleOn, everyMs: 2000 }).data?.runs ?? [];
  const landed = useRead("submissions.list", { status: "landed", limit: 15 }, { staleOn }).data?.submissions ?? [];

  return (
    <Page
      title="Queue"
      about="Work is tested in batches on top of the target. A batch that fails is halved until the cause is found."
    >
      <Loaded query={query}>
        {({ queues }) => (
          <Columns>
            <Stack isLoose>
              {queues.length + runs.length === 0 && (
                <Empty icon={GitMerge} title="Nothing waits to land">
                  When a task hands in its work, it is reviewed, tested and landed from here.
                </Empty>
              )}
              {withLastUsed(queues, runs).map((queue) => (
                <TargetQueue key={queue.repositoryId + queue.target} queue={queue} name={nameOf(queue, queues)} />
              ))}
              <Landings submissions={landed} />
            </Stack>
            {runs.length > 0 && (
              <Section title="Gate runs" actions={caller.canWrite && <span className={styles.levelWithButton} />}>
                <GateRuns runs={runs} />
              </Section>
            )}
          </Columns>
        )}
      </Loaded>
    </Page>
  );
}
