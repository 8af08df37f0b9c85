import type { Context } from "../context.ts";
import { messageLines } from "../show-mail.ts";

interface SearchFlags {
  with?: string;
  from?: string;
  limit?: string;
}

export default async function search(
  { client, out }: Context,
  words: string[],
  flags: SearchFlags,
): Promise<undefined> {
  const query = { query: words.join(" "), with: flags.with, from: flags.from, limit: Number(flags.limit ?? 20) };
  const found = await client.call("messages.search", query);

  out.result(found, () =>
    found.messages.length > 0
      ? found.messages.flatMap((message) => messageLines(message, out.colors))
      : ["No message has all of those words."],
  );
}
