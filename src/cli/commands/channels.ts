import { MusterError } from "../../protocol/errors.ts";
import type { ChannelView } from "../../protocol/mail.ts";
import { suggest } from "../../protocol/suggest.ts";
import { listSome } from "../../protocol/text.ts";
import type { Context } from "../context.ts";
import { plain, table } from "../output.ts";

const actions = ["create", "join", "leave", "invite", "topic", "archive"] as const;

function channelLines(channels: ChannelView[]): string[] {
  return table(
    channels.map(({ name, archived, members, topic }) => [
      name,
      archived ? "archived" : listSome(members),
      plain(topic).replace(/\s+/g, " "),
    ]),
  );
}

export default async function channels(
  { client, out }: Context,
  [typed, channel, value]: string[],
): Promise<undefined> {
  if (typed === undefined) {
    const list = await client.call("channels.list", { archived: true });
    out.result(list, () => channelLines(list.channels));
    return;
  }

  const action = actions.find((known) => known === typed);
  if (!action) throw new MusterError("invalid_input", `There is no action "${typed}".`, suggest(typed, actions));
  if (!channel) throw new MusterError("invalid_input", `Name the channel: muster channels ${action} NAME`);

  const changed = await client.call(`channels.${action}`, {
    channel,
    [action === "invite" ? "agent" : "topic"]: value,
  });
  out.result(changed, () => channelLines([changed]));
}
