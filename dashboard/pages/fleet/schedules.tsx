import { CalendarClock } from "lucide-react";
import type { ReactNode } from "react";
import type { ScheduleView } from "../../../src/protocol/schedules.ts";
import { anyOf, useAction, useRead } from "../../data/queries.ts";
import { caller } from "../../data/session.ts";
import { Button } from "../../ui/button.tsx";
import { type Column, Table } from "../../ui/list.tsx";
import { Section } from "../../ui/page.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { Code, Muted, Time, Words } from "../../ui/text.tsx";
import { toast } from "../../ui/toast.tsx";
import styles from "./fleet.module.css";
import { Removal } from "./removal.tsx";
import { Runs } from "./runs.tsx";

function Actions({ id: scheduleId, name }: ScheduleView): ReactNode {
  const run = useAction("schedules.run");
  const remove = useAction("schedules.remove");

  async function runNow(): Promise<void> {
    const started = await run.run({ scheduleId });
    if (started) toast(started.reason ?? `${name} is starting.`, started.reason ? "danger" : "success");
  }

  return (
    <div className={styles.buttons}>
      <Button isBusy={run.isPending} onClick={runNow}>
        Run now
      </Button>
      <Removal action="Remove" name={name} onConfirm={() => remove.run({ scheduleId })}>
        It will not run again. A plan that it has started goes on.
      </Removal>
    </div>
  );
}

const columns: Column<ScheduleView>[] = [
  { title: "Name", cell: ({ name }) => name },
  {
    title: "Workflow",
    cell: ({ workflow, target }) => (
      <>
        {workflow} <Muted>into {target}</Muted>
      </>
    ),
  },
  {
    title: "When",
    cell: ({ cron, timeZone }) => (
      <>
        <Code>{cron}</Code> <Muted>{timeZone}</Muted>
      </>
    ),
  },
  { title: "Next", cell: ({ nextAt }) => (nextAt ? <Time at={nextAt} /> : <Muted>Never</Muted>) },
  { title: "Latest runs", cell: ({ runs }) => <Runs runs={runs} /> },
];
const actions: Column<ScheduleView> = {
  title: "Actions",
  isNumber: true,
  cell: (schedule) => <Actions {...schedule} />,
};

export function Schedules(): ReactNode {
  const query = useRead("schedules.list", {}, { staleOn: anyOf("schedule.", "plan.") });

  return (
    <Section title="Schedules" count={query.data?.schedules.length}>
      <Loaded query={query}>
        {({ schedules }) =>
          schedules.length === 0 ? (
            <Empty icon={CalendarClock} title="Nothing is scheduled">
              <Words text="In a repository, `muster schedule add` runs a workflow at set times." />
            </Empty>
          ) : (
            <Table
              label="Schedules"
              stacksOnPhone
              columns={caller.canWrite ? [...columns, actions] : columns}
              items={schedules}
              keyOf={({ id }) => id}
            />
          )
        }
      </Loaded>
    </Section>
  );
}
