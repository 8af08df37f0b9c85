import type { Context } from "../context.ts";
import { deliveryLines, messageLines } from "../show-mail.ts";

export default async function message(
  { client, out }: Context,
  [id = ""]: string[],
  flags: { react?: string },
): Promise<undefined> {
  if (flags.react !== undefined) await client.call("messages.react", { id, emoji: flags.react });

  const found = await client.call("messages.get", { id });
  const { messages: replies } = await client.call("messages.list", { thread: id, after: id, limit: 200 });
  out.result({ ...found, replies }, () => [
    ...messageLines(found, out.colors),
    ...deliveryLines(found.deliveries).map(out.colors.dim),
    ...replies.flatMap((reply) => ["", ...messageLines(reply, out.colors)]),
  ]);
}
