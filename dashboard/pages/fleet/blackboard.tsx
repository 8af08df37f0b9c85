import { ChevronRight, Plus, Presentation } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { BlackboardEntry } from "../../../src/protocol/entries.ts";
import { anyOf, useAction, useRead } from "../../data/queries.ts";
import { Button } from "../../ui/button.tsx";
import { Field, Input, TextArea } from "../../ui/field.tsx";
import { FirstFew } from "../../ui/first-few.tsx";
import { FormDialog } from "../../ui/form-dialog.tsx";
import { List } from "../../ui/list.tsx";
import { Markdown } from "../../ui/markdown.tsx";
import { Inline, Section, Stack } from "../../ui/page.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { Muted, Time } from "../../ui/text.tsx";
import styles from "./fleet.module.css";
import { Removal } from "./removal.tsx";

interface BoardProps {
  team: string;
  canChange: boolean;
}

function Write({ team, entry, onClose }: { team: string; entry?: BlackboardEntry; onClose(): void }): ReactNode {
  const set = useAction("blackboard.set", { showsError: true });
  return (
    <FormDialog
      title={entry ? `Edit ${entry.key}` : "Add an entry"}
      action="Save"
      state={set}
      onSubmit={(field) =>
        set.run({ team, key: entry?.key ?? field("key").trim(), value: field("value"), version: entry?.version })
      }
      onClose={onClose}
    >
      {!entry && (
        <Field label="Key" hint="Such as decision/validation.">
          <Input name="key" required />
        </Field>
      )}
      <Field label="Value">
        <TextArea name="value" rows={5} required defaultValue={entry?.value} />
      </Field>
    </FormDialog>
  );
}

function Value({ team, canChange, name }: BoardProps & { name: string }): ReactNode {
  const query = useRead("blackboard.get", { team, key: name }, { staleOn: anyOf("blackboard.") });
  const remove = useAction("blackboard.delete");
  const [edited, setEdited] = useState<BlackboardEntry>();

  return (
    <Stack>
      <Loaded query={query}>
        {(entry) => (
          <>
            <Markdown text={entry.value} />
            <Inline>
              <Muted>
                Version {entry.version}, by {entry.author}, <Time at={entry.updatedAt} />
              </Muted>
              {canChange && (
                <>
                  <Button onClick={() => setEdited(entry)}>Edit</Button>
                  <Removal
                    action="Delete"
                    name={name}
                    onConfirm={() => remove.run({ team, key: name, version: entry.version })}
                  >
                    The team can no longer read it.
                  </Removal>
                </>
              )}
            </Inline>
          </>
        )}
      </Loaded>
      {edited && <Write team={team} entry={edited} onClose={() => setEdited(undefined)} />}
    </Stack>
  );
}

function Entry({ firstLine, ...props }: BoardProps & { name: string; firstLine: string }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <details className={styles.entry} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <ChevronRight /> <strong>{props.name}</strong> <span className={styles.firstLine}>{!isOpen && firstLine}</span>
      </summary>
      {isOpen && <Value {...props} />}
    </details>
  );
}

export function Blackboard({ team, canChange }: BoardProps): ReactNode {
  const query = useRead("blackboard.list", { team }, { staleOn: anyOf("blackboard.") });
  const [isAdding, setAdding] = useState(false);
  const add = canChange && (
    <Button
      kind="quiet"
      icon={Plus}
      className={styles.beside}
      aria-label="Add an entry"
      onClick={() => setAdding(true)}
    />
  );

  return (
    <Section title="Blackboard" count={query.data?.entries.length} actions={add}>
      <Loaded query={query}>
        {({ entries }) =>
          entries.length === 0 ? (
            <Empty icon={Presentation} title="The blackboard is empty">
              Members write down here what they decide and find.
            </Empty>
          ) : (
            <FirstFew items={entries} most={20}>
              {(shown) => (
                <List>
                  {shown.map(({ key, firstLine }) => (
                    <Entry key={key} team={team} canChange={canChange} name={key} firstLine={firstLine} />
                  ))}
                </List>
              )}
            </FirstFew>
          )
        }
      </Loaded>
      {isAdding && <Write team={team} onClose={() => setAdding(false)} />}
    </Section>
  );
}
