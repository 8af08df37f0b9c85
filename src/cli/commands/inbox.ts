import { rideOut } from "../../client/ride-out.ts";
import { limits } from "../../protocol/limits.ts";
import type { MessageView } from "../../protocol/mail.ts";
import type { Context } from "../context.ts";
import { messageLines } from "../show-mail.ts";

const pageSize = 200;

async function waitForMail(context: Context): Promise<MessageView[]> {
  for (;;) {
    const { messages } = await rideOut(async () =>
      context.client.call("inbox.read", { limit: pageSize, waitMs: limits.waitMs }),
    );
    if (messages.length > 0) return messages;
  }
}

export default async function inbox(
  context: Context,
  _args: string[],
  flags: { keep?: boolean; wait?: boolean },
): Promise<undefined> {
  const { out } = context;
  const waiting = (await context.client.call("inbox.read", { limit: pageSize })).messages;
  const messages = waiting.length === 0 && flags.wait ? await waitForMail(context) : waiting;

  out.result({ messages }, () => [
    ...messages.flatMap((message) => messageLines(message, out.colors)),
    ...(messages.length === 0 ? ["You have no new mail."] : []),
    ...(messages.length === pageSize ? ["There may be more. Run this again."] : []),
  ]);
  if (flags.keep || messages.length === 0) return;

  // Mail that never left this process has not been read.
  const failure = await new Promise((resolve) => process.stdout.write("", resolve));
  if (!failure) await context.client.call("inbox.ack", { ids: messages.map(({ id }) => id) });
}
