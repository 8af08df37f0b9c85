// The plan as a list that can be searched, with every task after those that it needs.

import { SearchX } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import type { TaskView } from "../../../src/protocol/views.ts";
import { Duration } from "../../parts/duration.tsx";
import { Cost, hasCost } from "../../ui/cost.tsx";
import { Input, Select } from "../../ui/field.tsx";
import { Row } from "../../ui/list.tsx";
import { LongList } from "../../ui/long-list.tsx";
import { Empty } from "../../ui/states.tsx";
import { type Status, StatusIcon, wordsFor } from "../../ui/status.tsx";
import { noteOf, ownerOf, useBoard } from "./board.ts";
import styles from "./plan.module.css";

export function idOf({ id }: TaskView): string {
  return id;
}

function TaskRow({ task }: { task: TaskView }): ReactNode {
  const { layout, selected, linkTo } = useBoard();
  const { id, title, status, lane, usage, startedAt, finishedAt } = task;
  const about = [title !== id && id, lane, ownerOf(task), noteOf(task)].filter(Boolean).join(" · ");

  return (
    <div className={styles.listed} data-selected={id === selected}>
      <Row link={linkTo(id)} icon={<StatusIcon status={status} />} title={title} about={about}>
        {layout.spots.get(id)?.step !== undefined && (
          <span role="img" aria-label="On the critical path" title="On the critical path">
            ◆
          </span>
        )}
        {hasCost(usage) && <Cost usage={usage} />}
        {startedAt && <Duration from={startedAt} to={finishedAt} />}
      </Row>
    </div>
  );
}

export function TaskList(): ReactNode {
  const { plan, tasks, layout } = useBoard();
  const [words, setWords] = useState("");
  const [only, setOnly] = useState("");
  const statuses = useMemo(() => [...new Set(plan.tasks.map(({ status }) => status as string))], [plan.tasks]);

  const shown = useMemo(() => {
    const sought = words.trim().toLowerCase();
    return [...layout.spots.values()].flatMap(({ id, step }) => {
      const task = tasks.get(id) as TaskView;
      const isKind = only === "critical" ? step !== undefined : only === "" || task.status === only;
      return isKind && `${id} ${task.title} ${task.lane ?? ""} ${ownerOf(task)}`.toLowerCase().includes(sought)
        ? task
        : [];
    });
  }, [layout, tasks, words, only]);

  return (
    <>
      <div className={styles.filters}>
        <Input
          type="search"
          aria-label="Find a task"
          placeholder="Find a task"
          value={words}
          onChange={({ target }) => setWords(target.value)}
        />
        <Select aria-label="Show only" value={only} onChange={({ target }) => setOnly(target.value)}>
          <option value="">All tasks</option>
          <option value="critical">Critical path</option>
          {[...new Set([...statuses, only])]
            .filter((status) => status !== "" && status !== "critical")
            .map((status) => (
              <option key={status} value={status}>
                {wordsFor(status as Status)}
              </option>
            ))}
        </Select>
      </div>
      {shown.length === 0 ? (
        <Empty icon={SearchX} title="No task matches" />
      ) : (
        <div className={styles.sheet}>
          <LongList label="Tasks" items={shown} keyOf={idOf} rowHeight={56}>
            {(task) => <TaskRow task={task} />}
          </LongList>
        </div>
      )}
    </>
  );
}
