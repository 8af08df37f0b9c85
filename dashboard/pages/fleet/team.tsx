import { MessagesSquare, Pencil, Workflow } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { TeamView } from "../../../src/protocol/teams.ts";
import { formatDuration } from "../../../src/protocol/text.ts";
import { anyOf, useAction, useRead } from "../../data/queries.ts";
import { caller } from "../../data/session.ts";
import { links, useParam } from "../../links.ts";
import { Button, LinkButton } from "../../ui/button.tsx";
import { formatCost } from "../../ui/cost.tsx";
import { Field, Select, TextArea } from "../../ui/field.tsx";
import { FirstFew } from "../../ui/first-few.tsx";
import { FormDialog } from "../../ui/form-dialog.tsx";
import { List, More, Row } from "../../ui/list.tsx";
import { Markdown } from "../../ui/markdown.tsx";
import { Card, Columns, Page, Section, Stack } from "../../ui/page.tsx";
import { Loaded } from "../../ui/states.tsx";
import { StatusBadge } from "../../ui/status.tsx";
import { Muted } from "../../ui/text.tsx";
import { Blackboard } from "./blackboard.tsx";
import styles from "./fleet.module.css";
import { TeamBadge } from "./teams.tsx";

interface TeamDialogProps {
  team: TeamView;
  onClose(): void;
}

const parent = { label: "Teams", link: links.fleetSection("teams") };

/** The relay gives no cost where a part is unknown, as it is for an attached agent. `known` is the rest. */
function costOf(costUsd: number | null, estimatedUsd = 0, known = 0): string {
  if (costUsd === null && known === 0) return "Cost unknown";
  return formatCost({
    costUsd: costUsd ?? known,
    estimatedUsd,
    unpricedTokens: 0,
    unmeteredTurns: Number(costUsd === null),
  });
}

/** `team` is as it was when the edit began, so that the relay refuses to overwrite a later brief. */
function EditBrief({ team, onClose }: TeamDialogProps): ReactNode {
  const brief = useAction("teams.brief", { showsError: true });
  return (
    <FormDialog
      title="Edit the brief"
      action="Save"
      state={brief}
      onSubmit={(field) => brief.run({ team: team.id, brief: field("brief"), version: team.briefVersion })}
      onClose={onClose}
    >
      <Field label="Brief" hint="Every member gets it. One that is idle is not woken for it.">
        <TextArea name="brief" rows={8} required defaultValue={team.brief} />
      </Field>
    </FormDialog>
  );
}

function Dissolve({ team, onClose }: TeamDialogProps): ReactNode {
  const dissolve = useAction("teams.dissolve", { showsError: true });
  const submit = (field: (name: string) => string): Promise<unknown> =>
    dissolve.run({
      team: team.id,
      outcome: field("outcome") as "success" | "partial" | "failed",
      summary: field("summary").trim() || "The person dissolved it.",
    });

  return (
    <FormDialog
      title="Dissolve the team"
      action="Dissolve"
      isDangerous
      state={dissolve}
      onSubmit={submit}
      onClose={onClose}
    >
      <Muted>Its transient members are stopped. What was handed in still lands.</Muted>
      <Field label="Outcome">
        <Select name="outcome">
          <option value="success">Succeeded</option>
          <option value="partial">Partly done</option>
          <option value="failed">Failed</option>
        </Select>
      </Field>
      <Field label="Summary">
        <TextArea name="summary" rows={3} />
      </Field>
    </FormDialog>
  );
}

function Members({ team: { members, memberCount, lead } }: { team: TeamView }): ReactNode {
  return (
    <Section title="Members" count={memberCount}>
      <FirstFew items={members} most={15}>
        {(shown) => (
          <List>
            {shown.map(({ name, provider, model, state, costUsd, estimatedUsd }) => (
              <Row
                key={name}
                link={links.agent(name)}
                title={name}
                about={[name === lead && "Lead", provider, model].filter(Boolean).join(" · ")}
              >
                {costOf(costUsd, estimatedUsd)}
                <StatusBadge status={state} />
              </Row>
            ))}
            {shown.length === members.length && <More amount={memberCount - members.length} />}
          </List>
        )}
      </FirstFew>
    </Section>
  );
}

function Team({ team }: { team: TeamView }): ReactNode {
  const [edited, setEdited] = useState<TeamView>();
  const [isDissolving, setDissolving] = useState(false);
  const isLive = team.dissolvedAt === null;
  const canChange = isLive && caller.canWrite;

  const actions = (
    <>
      {team.planId && (
        <LinkButton link={links.plan(team.planId)} icon={Workflow}>
          Plan
        </LinkButton>
      )}
      <LinkButton link={links.conversation(`#${team.channel.replace(/^#/, "")}`)} icon={MessagesSquare}>
        Channel
      </LinkButton>
      {isLive && caller.role === "admin" && <Button onClick={() => setDissolving(true)}>Dissolve</Button>}
    </>
  );
  const edit = canChange && (
    <Button
      kind="quiet"
      icon={Pencil}
      className={styles.beside}
      aria-label="Edit the brief"
      onClick={() => setEdited(team)}
    />
  );

  return (
    <Page
      title={team.title}
      badge={<TeamBadge team={team} />}
      about={`${team.name} · ${formatDuration(team.durationMs)} · ${costOf(team.costUsd, team.usage.estimatedUsd, team.usage.costUsd)}`}
      parent={parent}
      actions={actions}
    >
      <Columns>
        <Stack isLoose>
          {team.outcomeSummary && (
            <Section title="Outcome" actions={team.dissolvedBy && `By ${team.dissolvedBy}`}>
              <Card>
                <Markdown text={team.outcomeSummary} />
              </Card>
            </Section>
          )}
          <Section
            title="Brief"
            actions={
              <>
                Version {team.briefVersion}, by {team.briefBy} {edit}
              </>
            }
          >
            <Card>
              <Markdown text={team.brief} />
            </Card>
          </Section>
          <Blackboard team={team.id} canChange={canChange} />
        </Stack>
        <Members team={team} />
      </Columns>
      {edited && <EditBrief team={edited} onClose={() => setEdited(undefined)} />}
      {isDissolving && <Dissolve team={team} onClose={() => setDissolving(false)} />}
    </Page>
  );
}

export default function TeamPage(): ReactNode {
  const query = useRead(
    "teams.get",
    { team: useParam("team") },
    { staleOn: anyOf("team.", "agent.", "turn."), everyMs: 15_000 },
  );
  if (query.data) return <Team key={query.data.id} team={query.data} />;

  return (
    <Page title="Team" parent={parent}>
      <Loaded query={query}>{() => null}</Loaded>
    </Page>
  );
}
