import { AppWindow } from "lucide-react";
import type { ReactNode } from "react";
import { mcpPath } from "../../../src/protocol/oauth.ts";
import type { OutputOf } from "../../../src/protocol/operations/index.ts";
import { anyOf, useAction, useRead } from "../../data/queries.ts";
import { List, Row } from "../../ui/list.tsx";
import { Section } from "../../ui/page.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { Time } from "../../ui/text.tsx";
import { Removal } from "./removal.tsx";

type Grant = OutputOf<"grants.list">["grants"][number];

function GrantRow({ id, client, returnsTo, agent, approvedBy, createdAt, usedAt, canRevoke }: Grant): ReactNode {
  const revoke = useAction("grants.revoke");
  const about = (
    <>
      At {returnsTo} · acts as {agent} · approved by {approvedBy} <Time at={createdAt} /> ·{" "}
      {usedAt ? (
        <>
          used <Time at={usedAt} />
        </>
      ) : (
        "never used"
      )}
    </>
  );

  return (
    <Row title={client} about={about}>
      {canRevoke && (
        <Removal action="Revoke" name={agent} onConfirm={() => revoke.run({ id })}>
          The app loses its access at once. Its work and its mail are kept.
        </Removal>
      )}
    </Row>
  );
}

export function Apps(): ReactNode {
  const query = useRead("grants.list", {}, { staleOn: anyOf("grant.", "token.", "agent.online", "agent.deleted") });
  const grants = query.data?.grants.toReversed() ?? [];

  return (
    <Section title="Apps with access" count={grants.length}>
      <Loaded query={query}>
        {() =>
          grants.length > 0 ? (
            <List>
              {grants.map((grant) => (
                <GrantRow key={grant.id} {...grant} />
              ))}
            </List>
          ) : (
            <Empty icon={AppWindow} title="No app has access">
              Give a chat app {location.origin + mcpPath} as an MCP server, and it sends you here to approve.
            </Empty>
          )
        }
      </Loaded>
    </Section>
  );
}
