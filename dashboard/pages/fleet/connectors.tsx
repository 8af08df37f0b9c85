import { Plug } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { ConnectorCredentials, ConnectorView } from "../../../src/protocol/connectors.ts";
import { anyOf, useAction, useRead } from "../../data/queries.ts";
import { caller } from "../../data/session.ts";
import { type Column, Table } from "../../ui/list.tsx";
import { Section } from "../../ui/page.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { Badge } from "../../ui/status.tsx";
import { Words } from "../../ui/text.tsx";
import styles from "./fleet.module.css";
import { Removal } from "./removal.tsx";
import { Runs } from "./runs.tsx";
import { Secrets } from "./secrets.tsx";

function rightsOf({ post, answer, workflows }: ConnectorView): string {
  const rights = [
    post && "Post.",
    answer.length > 0 && `Answer ${answer.join(", ")}.`,
    workflows.length > 0 && `Start ${workflows.join(", ")}.`,
  ];
  return rights.filter(Boolean).join(" ") || "Only read its mail.";
}

function Standing({ live, revoked }: ConnectorView): ReactNode {
  if (revoked) return <Badge tone="danger">Revoked</Badge>;
  return live ? <Badge tone="success">Live</Badge> : <Badge>Not connected</Badge>;
}

function Actions({ name }: ConnectorView): ReactNode {
  const rotate = useAction("connectors.rotate");
  const remove = useAction("connectors.remove");
  const [fresh, setFresh] = useState<ConnectorCredentials>();

  return (
    <div className={styles.buttons}>
      <Removal action="Rotate" name={name} onConfirm={() => rotate.run({ name }).then(setFresh)}>
        It gets a new token, webhook address and secret. The old ones stop at once.
      </Removal>
      <Removal action="Remove" name={name} onConfirm={() => remove.run({ name })}>
        Its token and webhook stop at once. A plan that it has started goes on.
      </Removal>
      {fresh && (
        <Secrets
          title={`New credentials for ${name}`}
          secrets={{ Token: fresh.token, "Webhook address": fresh.hookUrl, "Webhook secret": fresh.secret }}
          onClose={() => setFresh(undefined)}
        />
      )}
    </div>
  );
}

const columns: Column<ConnectorView>[] = [
  { title: "Name", cell: ({ name }) => name },
  { title: "Status", cell: (connector) => <Standing {...connector} /> },
  { title: "Joined as", cell: ({ channel }) => (channel ? `#${channel.replace(/^#/, "")}` : "An agent") },
  { title: "May", cell: (connector) => <span className={styles.whole}>{rightsOf(connector)}</span> },
  { title: "Latest runs", cell: ({ runs }) => <Runs runs={runs} /> },
];
const actions: Column<ConnectorView> = {
  title: "Actions",
  isNumber: true,
  cell: (connector) => <Actions {...connector} />,
};

export function Connectors(): ReactNode {
  const query = useRead(
    "connectors.list",
    {},
    { staleOn: anyOf("connector.", "agent.online", "agent.offline", "agent.deleted"), everyMs: 10_000 },
  );

  return (
    <Section title="Connectors" count={query.data?.connectors.length}>
      <Loaded query={query}>
        {({ connectors }) =>
          connectors.length === 0 ? (
            <Empty icon={Plug} title="No outside system has joined">
              <Words text="With `muster connectors add`, one can post, answer requests or start workflows." />
            </Empty>
          ) : (
            <Table
              label="Connectors"
              stacksOnPhone
              columns={caller.role === "admin" ? [...columns, actions] : columns}
              items={connectors}
              keyOf={({ id }) => id}
            />
          )
        }
      </Loaded>
    </Section>
  );
}
