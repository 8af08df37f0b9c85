import { Puzzle } from "lucide-react";
import type { ReactNode } from "react";
import type { OutputOf } from "../../../src/protocol/operations/index.ts";
import { anyOf, useAction, useRead } from "../../data/queries.ts";
import { caller } from "../../data/session.ts";
import { CodeBlock } from "../../ui/code-block.tsx";
import { Section, Stack } from "../../ui/page.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { Muted, Time } from "../../ui/text.tsx";
import { Removal } from "./removal.tsx";

type Stored = OutputOf<"pluginStates.list">["states"][number];

function PluginState({ plugin, state, changedAt }: Stored): ReactNode {
  const clear = useAction("pluginStates.clear");
  const removal = caller.canWrite && (
    <Removal action="Clear" name={plugin} onConfirm={() => clear.run({ plugin })}>
      All that it has stored in this project is deleted. The plugin stays.
    </Removal>
  );

  return (
    <Section title={plugin} actions={removal}>
      <Stack>
        <CodeBlock text={JSON.stringify(state, null, 2)} />
        <Muted>
          Changed <Time at={changedAt} />
        </Muted>
      </Stack>
    </Section>
  );
}

export function Plugins(): ReactNode {
  const query = useRead("pluginStates.list", {}, { staleOn: anyOf("plugin_state_changed") });

  return (
    <Loaded query={query}>
      {({ states }) =>
        states.length > 0 ? (
          states.map((stored) => <PluginState key={stored.plugin} {...stored} />)
        ) : (
          <Empty icon={Puzzle} title="No plugin has stored anything">
            What a plugin keeps between calls is shown here as it changes.
          </Empty>
        )
      }
    </Loaded>
  );
}
