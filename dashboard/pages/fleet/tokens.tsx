import { KeyRound, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { OutputOf } from "../../../src/protocol/operations/index.ts";
import { anyOf, useAction, useRead } from "../../data/queries.ts";
import { Button } from "../../ui/button.tsx";
import { Field, Input, Select } from "../../ui/field.tsx";
import { FirstFew } from "../../ui/first-few.tsx";
import { FormDialog } from "../../ui/form-dialog.tsx";
import { List, Row } from "../../ui/list.tsx";
import { Section } from "../../ui/page.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { Badge } from "../../ui/status.tsx";
import { Time } from "../../ui/text.tsx";
import { People } from "./people.tsx";
import { Removal } from "./removal.tsx";
import { Secrets } from "./secrets.tsx";

type Token = OutputOf<"tokens.revoke">;
type NewToken = OutputOf<"tokens.create">;

function isForPerson({ role }: Token): boolean {
  return ["admin", "member", "viewer"].includes(role);
}

function Create({ onCreated, onClose }: { onCreated(token: NewToken): void; onClose(): void }): ReactNode {
  const create = useAction("tokens.create", { showsError: true });
  const people = useRead("people.list", {}, { staleOn: anyOf("person.") }).data?.people ?? [];

  async function submit(field: (name: string) => string): Promise<unknown> {
    const [kind, person] = field("role").split(":");
    const holder = person ? { person } : { role: kind as "member" | "viewer" };
    const created = await create.run({
      name: field("name").trim(),
      ...holder,
      expiresIn: field("expiresIn") || undefined,
    });
    if (created) onCreated(created);
    return created;
  }

  return (
    <FormDialog title="Create a token" action="Create" state={create} onSubmit={submit} onClose={onClose}>
      <Field label="Name" hint="The activity log shows it beside whatever the token does.">
        <Input name="name" required />
      </Field>
      <Field label="Role">
        <Select name="role">
          <option value="viewer">Viewer: can only read</option>
          <option value="member">Member: can start work and answer requests</option>
          {people.map(({ name, role }) => (
            <option key={name} value={`person:${name}`}>
              As {name}: has their role, now {role}
            </option>
          ))}
        </Select>
      </Field>
      <Field label="Expires">
        <Select name="expiresIn" defaultValue="90d">
          <option value="1d">In a day</option>
          <option value="30d">In 30 days</option>
          <option value="90d">In 90 days</option>
          <option value="1y">In a year</option>
          <option value="">Never</option>
        </Select>
      </Field>
    </FormDialog>
  );
}

function TokenRow({ id, name, role, person, createdAt, expiresAt }: Token): ReactNode {
  const revoke = useAction("tokens.revoke");
  const about = (
    <>
      {person && `Acts as ${person} · `}Made <Time at={createdAt} /> ·{" "}
      {expiresAt ? (
        <>
          expires <Time at={expiresAt} />
        </>
      ) : (
        "never expires"
      )}
    </>
  );

  return (
    <Row title={name} about={about}>
      <Badge>{role}</Badge>
      <Removal action="Revoke" name={name} onConfirm={() => revoke.run({ id })}>
        It stops working at once, and so does every browser that was signed in with it.
      </Removal>
    </Row>
  );
}

function TokenList({ tokens }: { tokens: Token[] }): ReactNode {
  return (
    <FirstFew items={tokens} most={15}>
      {(shown) => (
        <List>
          {shown.map((token) => (
            <TokenRow key={token.id} {...token} />
          ))}
        </List>
      )}
    </FirstFew>
  );
}

export function Tokens(): ReactNode {
  const query = useRead(
    "tokens.list",
    {},
    { staleOn: anyOf("token.", "person.", "connector.", "agent.registered", "agent.deleted", "agent.stopped") },
  );
  const [isCreating, setCreating] = useState(false);
  const [created, setCreated] = useState<NewToken>();
  const tokens = query.data?.tokens.toReversed() ?? [];
  const [people, agents] = [tokens.filter(isForPerson), tokens.filter((token) => !isForPerson(token))];

  const create = (
    <Button kind="primary" icon={Plus} onClick={() => setCreating(true)}>
      Create a token
    </Button>
  );

  return (
    <>
      <People />
      <Section title="Tokens" count={people.length} actions={create}>
        <Loaded query={query}>
          {() =>
            people.length > 0 ? (
              <TokenList tokens={people} />
            ) : (
              <Empty icon={KeyRound} title="No person or script has a token">
                A token lets one into this project, and no other.
              </Empty>
            )
          }
        </Loaded>
      </Section>
      {agents.length > 0 && (
        <Section title="Held by agents and connectors" count={agents.length}>
          <TokenList tokens={agents} />
        </Section>
      )}
      {isCreating && <Create onCreated={setCreated} onClose={() => setCreating(false)} />}
      {created && (
        <Secrets
          title={`Created ${created.name}`}
          secrets={{ Token: created.token }}
          onClose={() => setCreated(undefined)}
        />
      )}
    </>
  );
}
