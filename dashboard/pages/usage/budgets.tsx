import { Link } from "@tanstack/react-router";
import { Plus, Wallet } from "lucide-react";
import { type ReactNode, useState } from "react";
import { formatAmount, formatCaps, listCaps, type Measure } from "../../../src/protocol/budget-amounts.ts";
import type { BudgetView } from "../../../src/protocol/budgets.ts";
import type { InputOf } from "../../../src/protocol/operations/index.ts";
import { anyOf, useAction, useRead } from "../../data/queries.ts";
import { caller } from "../../data/session.ts";
import { type Address, links } from "../../links.ts";
import { Button } from "../../ui/button.tsx";
import { formatCost } from "../../ui/cost.tsx";
import { Confirm } from "../../ui/dialog.tsx";
import { Field, Input } from "../../ui/field.tsx";
import { FirstFew } from "../../ui/first-few.tsx";
import { FormDialog } from "../../ui/form-dialog.tsx";
import { List } from "../../ui/list.tsx";
import { Menu } from "../../ui/menu.tsx";
import { Section } from "../../ui/page.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { Badge } from "../../ui/status.tsx";
import { Muted, Words } from "../../ui/text.tsx";
import { GaugeLine, Gauges } from "./gauges.tsx";
import { useNames } from "./names.ts";

type Covered = InputOf<"budgets.clear">;

const measures: Record<Measure, string> = { usd: "Cost", tokens: "Tokens", turns: "Turns", timeMs: "Time" };
const urgency = { reached: 0, low: 1, open: 2 };
const howToWrite = "Such as $5, 2M tokens, 20 turns or 90m, with commas between several.";

function coveredBy({ kind, planId, taskId, agentId }: BudgetView): Covered {
  if (kind === "day") return { day: true };
  if (kind === "tree") return { agentId: agentId ?? "" };
  return { planId: planId ?? "", taskId: taskId ?? undefined };
}

function linkTo({ kind, planId, taskId }: BudgetView): Address | undefined {
  if (!planId || kind === "tree") return undefined;
  return taskId ? links.task(planId, taskId) : links.plan(planId);
}

function Raise({ budget, onClose }: { budget: BudgetView; onClose(): void }): ReactNode {
  const raise = useAction("budgets.raise", { showsError: true });
  return (
    <FormDialog
      title={`Raise the budget of ${budget.of}`}
      action="Raise"
      state={raise}
      onSubmit={(field) => raise.run({ ...coveredBy(budget), by: field("amount").trim() })}
      onClose={onClose}
    >
      <Muted>
        It is {formatCaps(budget.caps)}.{budget.kind === "day" && " A raise lasts until midnight."}
      </Muted>
      <Field label="Allow this much more" hint={howToWrite}>
        <Input name="amount" required />
      </Field>
    </FormDialog>
  );
}

function Replace({ covered, of, onClose }: { covered: Covered; of: string; onClose(): void }): ReactNode {
  const set = useAction("budgets.set", { showsError: true });
  return (
    <FormDialog
      title={`Set the budget of ${of}`}
      action="Set"
      state={set}
      onSubmit={(field) => set.run({ ...covered, budget: field("amount").trim() })}
      onClose={onClose}
    >
      <Field label="Spend at most" hint={`${howToWrite} What has been spent so far counts.`}>
        <Input name="amount" required />
      </Field>
    </FormDialog>
  );
}

function Changes({ budget }: { budget: BudgetView }): ReactNode {
  const [open, setOpen] = useState<"raise" | "set" | "clear">();
  const clear = useAction("budgets.clear");
  const close = (): void => setOpen(undefined);
  const items = [
    { label: "Set another amount", run: () => setOpen("set") },
    { label: "Remove the budget", isDangerous: true, run: () => setOpen("clear") },
  ];

  return (
    <>
      <Button onClick={() => setOpen("raise")}>Raise</Button>
      <Menu label={`More for the budget of ${budget.of}`} items={items} />
      {open === "raise" && <Raise budget={budget} onClose={close} />}
      {open === "set" && <Replace covered={coveredBy(budget)} of={budget.of} onClose={close} />}
      {open === "clear" && (
        <Confirm
          title={`Remove the budget of ${budget.of}?`}
          action="Remove"
          onConfirm={() => clear.run(coveredBy(budget))}
          onClose={close}
        >
          Work that it holds goes on at once, and it limits nothing from then on.
        </Confirm>
      )}
    </>
  );
}

function Budget({ budget }: { budget: BudgetView }): ReactNode {
  const { kind, of, planId, caps, spent, state, reason } = budget;
  const plan = useNames()("plan", planId);
  const name = { day: "Today", plan, task: `${budget.taskId}, in ${plan}`, tree: of }[kind];
  const link = linkTo(budget);
  const used = (measure: Measure): string =>
    measure === "usd"
      ? formatCost({ ...spent, costUsd: spent.usd })
      : formatAmount(measure, spent[measure]).replace(/ t\w+$/, "");
  const end = (
    <>
      {state === "low" && <Badge tone="warning">Running low</Badge>}
      {state === "reached" && <Badge tone="danger">Reached</Badge>}
      {caller.canWrite && <Changes budget={budget} />}
    </>
  );

  return (
    <Gauges name={name} title={link ? <Link {...link}>{name}</Link> : name} end={end}>
      {listCaps(caps).map(([measure, cap]) => (
        <GaugeLine
          key={measure}
          label={measures[measure]}
          value={`${used(measure)} of ${formatAmount(measure, cap)}`}
          used={spent[measure] / cap}
          tone={spent[measure] >= cap ? "danger" : spent[measure] >= cap * 0.8 ? "warning" : "accent"}
        />
      ))}
      {reason && (
        <Muted>
          <Words text={reason} />
        </Muted>
      )}
    </Gauges>
  );
}

export function Budgets(): ReactNode {
  const staleOn = anyOf("budget.", "turn.", "plan.", "agent.spawned", "agent.stopped");
  const query = useRead("budgets.list", {}, { staleOn, everyMs: 15_000 });
  const [isSetting, setSetting] = useState(false);
  const offersDay = caller.canWrite && query.data?.budgets.every(({ kind }) => kind !== "day");

  return (
    <Section title="Budgets" count={query.data?.budgets.length}>
      <Loaded query={query}>
        {({ budgets }) =>
          budgets.length === 0 ? (
            <Empty icon={Wallet} title="No budget limits the work">
              <Words text="`muster run --budget 5usd` gives a plan one of its own." />
            </Empty>
          ) : (
            <FirstFew items={budgets.toSorted((one, other) => urgency[one.state] - urgency[other.state])} most={5}>
              {(shown) => (
                <List>
                  {shown.map((budget) => (
                    <Budget key={JSON.stringify(coveredBy(budget))} budget={budget} />
                  ))}
                </List>
              )}
            </FirstFew>
          )
        }
      </Loaded>
      {offersDay && (
        <Button kind="quiet" icon={Plus} onClick={() => setSetting(true)}>
          Set a daily budget
        </Button>
      )}
      {isSetting && <Replace covered={{ day: true }} of="each day" onClose={() => setSetting(false)} />}
    </Section>
  );
}
