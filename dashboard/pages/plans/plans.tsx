import { Workflow } from "lucide-react";
import type { ReactNode } from "react";
import { useRead } from "../../data/queries.ts";
import { links, useSearchValue } from "../../links.ts";
import { PlanRow } from "../../parts/plan-row.tsx";
import { StartTaskButton } from "../../parts/start-task.tsx";
import { LinkButton } from "../../ui/button.tsx";
import { List } from "../../ui/list.tsx";
import { Inline, Page } from "../../ui/page.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { Tabs } from "../../ui/tabs.tsx";
import { Words } from "../../ui/text.tsx";

const filters = [
  { label: "All", status: undefined },
  { label: "Running", status: "running" },
  { label: "Succeeded", status: "succeeded" },
  { label: "Failed", status: "failed" },
  { label: "Cancelled", status: "cancelled" },
] as const;

export default function Plans(): ReactNode {
  const asked = useSearchValue("status");
  const before = useSearchValue("before");
  const status = filters.find((filter) => filter.status === asked)?.status;
  const query = useRead("overview.plans", { status, before }, { staleOn: ({ planId }) => planId !== null });
  const search: Record<string, string> = status ? { status } : {};

  const tabs = filters.map((filter) => ({
    label: filter.label,
    link: { ...links.plans(), ...(filter.status && { search: { status: filter.status } }) },
    isCurrent: filter.status === status,
  }));

  return (
    <Page title="Plans" actions={<StartTaskButton />}>
      <Tabs label="Status" tabs={tabs} />
      <Loaded query={query}>
        {({ plans, hasMore }) => (
          <>
            {plans.length === 0 ? (
              <Empty icon={Workflow} title={status ? `No ${status} plans` : "No plans yet"}>
                <Words text='`muster run plan.yaml` starts a plan, and `muster run --lead claude "a goal"` has one proposed to you.' />
              </Empty>
            ) : (
              <List>
                {plans.map((plan) => (
                  <PlanRow key={plan.id} {...plan} showsTime />
                ))}
              </List>
            )}
            <Inline>
              {before && <LinkButton link={{ ...links.plans(), search }}>Newest</LinkButton>}
              {hasMore && (
                <LinkButton link={{ ...links.plans(), search: { ...search, before: plans.at(-1)?.id ?? "" } }}>
                  Older
                </LinkButton>
              )}
            </Inline>
          </>
        )}
      </Loaded>
    </Page>
  );
}
