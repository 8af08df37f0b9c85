import type { ReactNode } from "react";
import { useRead } from "../../data/queries.ts";
import { StartTaskButton } from "../../parts/start-task.tsx";
import { Columns, Page, Stack } from "../../ui/page.tsx";
import { Loaded } from "../../ui/states.tsx";
import { useNow } from "../../ui/text.tsx";
import { Requests } from "./requests.tsx";
import { Parked, RunnerNotice } from "./standstills.tsx";
import { Summary } from "./summary.tsx";
import { Welcome } from "./welcome.tsx";
import { Failed, Landed, Queue, Running } from "./work.tsx";

export default function Home(): ReactNode {
  const since = new Date(new Date(useNow()).setHours(0, 0, 0, 0)).toISOString();
  const overview = useRead("overview.get", { since });
  const requests = useRead("requests.list", {});
  const queues = useRead("queues.list", {});
  const isNew = useRead("plans.list", { limit: 1 }).data?.plans.length === 0;
  const waiting = requests.data?.requests ?? [];

  if (isNew) {
    return (
      <Page
        title="Welcome to Muster"
        about="Agents work side by side on your repository. Only work that passes your tests lands."
        size="narrow"
      >
        <RunnerNotice />
        <Requests requests={waiting} />
        <Welcome />
      </Page>
    );
  }

  const plans = overview.data && (
    <>
      <Running overview={overview.data} />
      <Failed {...overview.data.failed} />
    </>
  );
  const queue = <Loaded query={queues}>{(data) => <Queue {...data} />}</Loaded>;
  const landed = overview.data && <Landed {...overview.data.landed} />;

  return (
    <Page title="Home" actions={<StartTaskButton />}>
      <RunnerNotice />
      <Loaded query={overview}>{(data) => <Summary overview={data} requests={requests.data?.requests} />}</Loaded>
      <Parked />
      <Loaded query={requests}>
        {() =>
          waiting.length > 0 ? (
            <Columns>
              <Requests requests={waiting} />
              <Stack isLoose>
                {plans}
                {queue}
                {landed}
              </Stack>
            </Columns>
          ) : (
            <>
              {plans}
              <Columns>
                {queue}
                {landed}
              </Columns>
            </>
          )
        }
      </Loaded>
    </Page>
  );
}
