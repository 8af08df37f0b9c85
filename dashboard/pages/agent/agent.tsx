import { Link } from "@tanstack/react-router";
import { Clock, PanelRight } from "lucide-react";
import { type ReactNode, useState } from "react";
import { hasCode } from "../../../src/protocol/errors.ts";
import { personName } from "../../../src/protocol/mail-names.ts";
import { count } from "../../../src/protocol/text.ts";
import { anyOf, useRead } from "../../data/queries.ts";
import { caller } from "../../data/session.ts";
import { links, useParam } from "../../links.ts";
import { CannotWrite, Composer, type Way } from "../../parts/composer.tsx";
import { RequestCard } from "../../parts/request-card.tsx";
import { Button } from "../../ui/button.tsx";
import { Page } from "../../ui/page.tsx";
import { Callout, Loaded } from "../../ui/states.tsx";
import { Badge, StatusBadge } from "../../ui/status.tsx";
import { Time, Words } from "../../ui/text.tsx";
import { Actions } from "./actions.tsx";
import styles from "./agent.module.css";
import { Details } from "./details.tsx";
import { type Agent, whyNot, whyNotMail } from "./refusals.ts";
import { statusOf } from "./standing.tsx";
import { Activity, Transcript } from "./transcript.tsx";
import { useControl } from "./use-control.ts";

const parent = { label: "Agents", link: links.agents() };

function waysToReach(agent: Agent, generation: number | undefined): Way[] {
  const send: Way = {
    label: "Send",
    about: agent.kind === "attached" ? "It goes as mail." : "It gets this in its next turn.",
    sending: (body) => ({ operation: "messages.send", input: { to: agent.name, body } }),
  };
  const steer: Way = {
    label: "Steer",
    about: "Steer reaches it in this turn. Send waits for the next.",
    refusal: whyNot("inject", agent, generation !== undefined),
    sending: (message) => ({
      operation: "agents.act",
      input: { agentId: agent.id, action: "inject", message, generation },
    }),
  };
  return agent.kind === "attached" ? [send] : [send, steer];
}

function whyNoTranscript({ kind }: Agent): string | undefined {
  if (kind === "attached") return "Its transcript stays with whoever started it. These are its events.";
  return caller.role === "admin"
    ? undefined
    : "A transcript holds direct mail, so only an admin gets it. These are its events.";
}

function Holdup({ agent: { failure, parked, waitsForSlot } }: { agent: Agent }): ReactNode {
  if (failure)
    return (
      <Callout tone="danger">
        <Words text={`It could not be started. ${failure}`} />
      </Callout>
    );
  if (waitsForSlot) return <Callout tone="neutral">It waits for a slot on its runner.</Callout>;
  if (!parked) return null;

  return (
    <Callout tone="warning">
      <Words text={parked.reason} />{" "}
      {parked.until && (
        <>
          It goes on <Time at={parked.until} />.
        </>
      )}
    </Callout>
  );
}

/** Mail is in the transcript only once the agent has been shown it. */
function WaitingMail({ name }: { name: string }): ReactNode {
  const { data } = useRead("chats.get", { chat: name }, { staleOn: anyOf("message.", "delivery.") });
  const waiting = data?.messages.filter(({ from, deliveries }) => from === personName && deliveries.queued) ?? [];
  const last = waiting.at(-1);
  if (!last) return null;

  return (
    <Link {...links.message(name, last.id)} className={styles.waiting}>
      <Clock />{" "}
      <span>
        {count(waiting.length, "message")} queued: {last.body}
      </span>
    </Link>
  );
}

function AgentView({ agent }: { agent: Agent }): ReactNode {
  const control = useControl(agent.id);
  const [isFollowing, onFollowing] = useState(true);
  const [showsDetails, setShowsDetails] = useState(false);
  const requests = useRead("requests.list", { agentId: agent.id }, { staleOn: anyOf("request.") }).data?.requests ?? [];
  const place = `agent ${agent.name}`;
  const closed = whyNotMail(agent);
  const why = whyNoTranscript(agent);
  const feed = { agent, isFollowing, onFollowing };

  const badge = (
    <>
      <StatusBadge status={statusOf(agent)} />
      {requests.length > 1 && <Badge tone="warning">{requests.length} requests</Badge>}
      {control.askedBy && <Badge tone="warning">Asked for control</Badge>}
    </>
  );
  const actions = (
    <>
      <Actions agent={agent} generation={control.generation} />
      <Button
        kind="quiet"
        icon={PanelRight}
        aria-label="Details"
        aria-pressed={showsDetails}
        className={styles.toggle}
        onClick={() => setShowsDetails(!showsDetails)}
      />
    </>
  );

  return (
    <Page
      title={agent.name}
      about={<span className={styles.about}>{agent.about}</span>}
      parent={parent}
      badge={badge}
      actions={actions}
      size="full"
    >
      <div className={styles.split} data-details={showsDetails}>
        <div className={styles.talk}>
          {why ? <Activity {...feed} why={why} /> : <Transcript {...feed} />}
          {!closed && <WaitingMail name={agent.name} />}
          <Holdup agent={agent} />
          {requests.length > 0 && (
            <section className={styles.requests} aria-label="Requests">
              {requests.map((request) => (
                <RequestCard key={request.id} request={request} />
              ))}
            </section>
          )}
          {closed ? (
            <CannotWrite place={place}>{closed}</CannotWrite>
          ) : (
            <Composer
              place={place}
              label={`Message ${agent.name}`}
              ways={waysToReach(agent, control.generation)}
              onSend={() => onFollowing(true)}
            />
          )}
        </div>
        <Details agent={agent} control={control} />
      </div>
    </Page>
  );
}

export default function AgentPage(): ReactNode {
  const name = useParam("name");
  // Its context grows without an event.
  const query = useRead("agents.get", { agentId: name }, { everyMs: 3000 });
  if (query.data && !hasCode(query.error, "not_found")) return <AgentView key={query.data.id} agent={query.data} />;

  return (
    <Page title={name} parent={parent} size="full">
      <Loaded query={query}>{() => null}</Loaded>
    </Page>
  );
}
