import { Link } from "@tanstack/react-router";
import { FolderGit2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { OutputOf } from "../../../src/protocol/operations/index.ts";
import { anyOf, useAction, useRead } from "../../data/queries.ts";
import { caller } from "../../data/session.ts";
import { links } from "../../links.ts";
import { Button } from "../../ui/button.tsx";
import { type Column, Table } from "../../ui/list.tsx";
import { Inline, Section } from "../../ui/page.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { StatusBadge } from "../../ui/status.tsx";
import { Code, Muted, Time, Words } from "../../ui/text.tsx";
import { toast } from "../../ui/toast.tsx";
import styles from "./fleet.module.css";

type Workspace = OutputOf<"workspaces.list">["workspaces"][number];

const step = 25;
const most = 1000;

function Kept({ id, keptBecause }: Workspace): ReactNode {
  const clear = useAction("workspaces.clear");

  async function tryAgain(): Promise<void> {
    if (await clear.run({ workspaceId: id }))
      toast("The runner will try again to save its work and remove its folder.");
  }

  return (
    <Inline>
      <span className={styles.whole}>
        Its folder was kept. <Words text={keptBecause ?? ""} />
      </span>
      {caller.canWrite && (
        <Button isBusy={clear.isPending} onClick={tryAgain}>
          Try again
        </Button>
      )}
    </Inline>
  );
}

function Work(workspace: Workspace): ReactNode {
  const { inUse, keptBecause, savedRef, branch } = workspace;
  if (keptBecause && !inUse) return <Kept {...workspace} />;
  if (inUse) return branch ? <Code>{branch}</Code> : <Muted>No branch yet</Muted>;
  return (
    <>
      Saved at <Code>{savedRef}</Code>
    </>
  );
}

const columns: Column<Workspace>[] = [
  { title: "Agent", cell: ({ agent }) => <Link {...links.agent(agent)}>{agent}</Link> },
  { title: "Status", cell: ({ status }) => <StatusBadge status={status} /> },
  { title: "Task", cell: ({ planId, task }) => planId && task && <Link {...links.task(planId, task)}>{task}</Link> },
  { title: "Work", cell: (workspace) => <Work {...workspace} /> },
  { title: "Target", cell: ({ target }) => target },
  { title: "Made", isNumber: true, cell: ({ createdAt }) => <Time at={createdAt} /> },
];

export function Workspaces(): ReactNode {
  const [limit, setLimit] = useState(step);
  const query = useRead(
    "workspaces.list",
    { limit },
    { staleOn: anyOf("workspace.", "agent.", "submission."), everyMs: 10_000, keepsLast: true },
  );

  return (
    <Section title="Workspaces" count={query.data?.total}>
      <Loaded query={query}>
        {({ workspaces, total }) =>
          total === 0 ? (
            <Empty icon={FolderGit2} title="No workspace is in use or holds work">
              Each agent gets a worktree of its own, which goes once its work is safe.
            </Empty>
          ) : (
            <>
              <Table label="Workspaces" stacksOnPhone columns={columns} items={workspaces} keyOf={({ id }) => id} />
              {total > limit && limit < most && (
                <Button kind="quiet" onClick={() => setLimit(Math.min(most, limit * 4))}>
                  Show more
                </Button>
              )}
              <Muted>
                <Words text="In a repository, `muster workspaces` gives their sizes and says which refs `muster gc` has left." />
              </Muted>
            </>
          )
        }
      </Loaded>
    </Section>
  );
}
