import { UserPlus, Users } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { PersonRole } from "../../../src/protocol/access.ts";
import type { OutputOf } from "../../../src/protocol/operations/index.ts";
import type { PersonView } from "../../../src/protocol/operations/people.ts";
import { anyOf, useAction, useRead } from "../../data/queries.ts";
import { Button } from "../../ui/button.tsx";
import { Field, Input, Select } from "../../ui/field.tsx";
import { FormDialog } from "../../ui/form-dialog.tsx";
import { List, Row } from "../../ui/list.tsx";
import { Section } from "../../ui/page.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { Badge } from "../../ui/status.tsx";
import { Time } from "../../ui/text.tsx";
import { Removal } from "./removal.tsx";
import { Secrets } from "./secrets.tsx";

type Added = OutputOf<"people.add">;

function RoleField({ chosen }: { chosen: PersonRole }): ReactNode {
  return (
    <Field label="Role">
      <Select name="role" defaultValue={chosen}>
        <option value="viewer">Viewer: can only read</option>
        <option value="member">Member: can start work and answer requests</option>
        <option value="admin">Admin: can also manage this project's people and tokens</option>
      </Select>
    </Field>
  );
}

function Add({ onAdded, onClose }: { onAdded(person: Added): void; onClose(): void }): ReactNode {
  const add = useAction("people.add", { showsError: true });

  async function submit(field: (name: string) => string): Promise<unknown> {
    const added = await add.run({ name: field("name").trim(), role: field("role") as PersonRole });
    if (added) onAdded(added);
    return added;
  }

  return (
    <FormDialog title="Add a person" action="Add" state={add} onSubmit={submit} onClose={onClose}>
      <Field label="Name" hint="The activity log shows it beside whatever they do.">
        <Input name="name" required />
      </Field>
      <RoleField chosen="member" />
    </FormDialog>
  );
}

function ChangeRole({ person: { name, role }, onClose }: { person: PersonView; onClose(): void }): ReactNode {
  const change = useAction("people.setRole", { showsError: true });
  const submit = (field: (name: string) => string): Promise<unknown> =>
    change.run({ name, role: field("role") as PersonRole });

  return (
    <FormDialog title={`Change the role of ${name}`} action="Change" state={change} onSubmit={submit} onClose={onClose}>
      <RoleField chosen={role} />
    </FormDialog>
  );
}

function PersonRow({ person }: { person: PersonView }): ReactNode {
  const { name, role, createdAt } = person;
  const remove = useAction("people.remove");
  const [isChanging, setChanging] = useState(false);
  const about = (
    <>
      Added <Time at={createdAt} />
    </>
  );

  return (
    <Row title={name} about={about}>
      <Badge>{role}</Badge>
      <Button kind="quiet" aria-label={`Change role of ${name}`} onClick={() => setChanging(true)}>
        Change role
      </Button>
      <Removal action="Remove" name={name} onConfirm={() => remove.run({ name })}>
        Their tokens and browsers stop working at once, and so do the tokens that they made for scripts and agents.
      </Removal>
      {isChanging && <ChangeRole person={person} onClose={() => setChanging(false)} />}
    </Row>
  );
}

export function People(): ReactNode {
  const query = useRead("people.list", {}, { staleOn: anyOf("person.") });
  const [isAdding, setAdding] = useState(false);
  const [added, setAdded] = useState<Added>();
  const people = query.data?.people ?? [];

  const add = (
    <Button icon={UserPlus} onClick={() => setAdding(true)}>
      Add a person
    </Button>
  );

  return (
    <Section title="People" count={people.length} actions={add}>
      <Loaded query={query}>
        {() =>
          people.length > 0 ? (
            <List>
              {people.map((person) => (
                <PersonRow key={person.name} person={person} />
              ))}
            </List>
          ) : (
            <Empty icon={Users} title="Nobody has been added">
              Each person has a role in this project, and acts under their own name.
            </Empty>
          )
        }
      </Loaded>
      {isAdding && <Add onAdded={setAdded} onClose={() => setAdding(false)} />}
      {added && (
        <Secrets
          title={`Added ${added.name}`}
          secrets={{ "They run": `muster login ${added.url}`, Token: added.token }}
          onClose={() => setAdded(undefined)}
        />
      )}
    </Section>
  );
}
