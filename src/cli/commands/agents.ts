import type { AgentView } from "../../protocol/views.ts";
import type { Context } from "../context.ts";
import { plain, table } from "../output.ts";

function presenceOf({ kind, state, online, wakeable }: AgentView): string {
  if (kind === "spawned") return state;
  if (!online) return "offline";
  return wakeable ? "online" : "online, cannot be woken";
}

export default async function agents({ client, out }: Context): Promise<undefined> {
  const list = await client.call("agents.list", {});
  const rows = list.agents.map((agent) => [
    agent.name,
    agent.kind,
    agent.provider ?? "",
    presenceOf(agent),
    [...(agent.team ? [`team:${agent.team}`] : []), ...agent.tags.map((tag) => `tag:${tag}`)].join(" "),
    out.colors.dim(plain(agent.about ?? "").replace(/\s+/g, " ")),
  ]);
  out.result(list, () =>
    rows.length > 0 ? table(rows) : ["No agent is here. `muster run` or `muster connect` brings some."],
  );
}
