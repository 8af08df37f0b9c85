import { clearLine, createInterface, cursorTo } from "node:readline";
import { followEvents } from "../../client/follow-events.ts";
import { explain } from "../../protocol/errors.ts";
import { generalChannel, type MessageView, personName } from "../../protocol/mail.ts";
import type { Context } from "../context.ts";
import { plain } from "../output.ts";
import { deliveryLines, messageLines } from "../show-mail.ts";

function namesIn(list: string): string[] {
  return list.split(",").map((name) => name.trim().replace(/^@/, ""));
}

function belongsTo(conversation: string | undefined, { from, to }: MessageView): boolean {
  if (conversation === undefined) return true;
  if (conversation.startsWith("#")) return to === conversation;

  const others = (names: string[]): string =>
    [...new Set(names)]
      .filter((name) => name !== personName)
      .sort()
      .join();
  return others([from, ...namesIn(to)]) === others(namesIn(conversation));
}

export default async function chat(context: Context, [typed]: string[]): Promise<undefined> {
  const { out } = context;
  const conversation = typed?.toLowerCase();
  const to = conversation ?? `#${generalChannel}`;
  const { cursor } = await context.client.call("activity.list", { limit: 1 });
  const { messages: history } = await context.client.call("messages.list", { with: conversation });

  const isTyping = process.stdin.isTTY && out.stream.isTTY;
  const terminal = createInterface({
    input: process.stdin,
    output: isTyping ? out.stream : undefined,
    prompt: `${to}> `,
  });
  const lines = terminal[Symbol.asyncIterator]();
  const leave = new AbortController();
  const seen = new Map<string, MessageView>();
  for (const emitter of [terminal, process]) emitter.on("SIGINT", () => leave.abort());
  leave.signal.addEventListener("abort", () => terminal.close());

  function print(text: string[]): void {
    if (isTyping) {
      clearLine(out.stream, 0);
      cursorTo(out.stream, 0);
    }
    out.progress(...text);
    if (isTyping && !leave.signal.aborted) terminal.prompt(true);
  }

  async function show(messages: MessageView[]): Promise<void> {
    const fresh = messages.filter(({ id }) => !seen.has(id));
    for (const message of fresh) seen.set(message.id, out.json ? message : { ...message, body: "" });
    print(fresh.flatMap((message) => messageLines(message, out.colors)));

    const ids = fresh.filter(({ from }) => from !== personName).map(({ id }) => id);
    // If this fails, the mail only stays in the inbox.
    if (ids.length > 0) await context.client.call("inbox.ack", { ids }).catch(() => {});
  }

  async function sendTyped(): Promise<void> {
    for await (const body of lines) {
      try {
        const { deliveries = [] } = body.trim() ? await context.client.call("messages.send", { to, body }) : {};
        const troubled = deliveries.filter(({ note }) => note);
        print(troubled.length > 0 ? deliveryLines(troubled).map(out.colors.yellow) : []);
      } catch (error) {
        print([out.colors.red(`Not sent: ${plain(explain(error))}`)]);
      }
    }
    // With piped input it goes on showing mail. On a terminal, Ctrl-D leaves.
    if (isTyping) leave.abort();
  }

  await show(history);
  void sendTyped();

  const onOutage = (): void =>
    print([out.colors.yellow("The relay is away. No mail is lost, and this will catch up.")]);
  try {
    for await (const event of followEvents(() => context.client, { after: cursor, signal: leave.signal, onOutage })) {
      const message = event.type === "message.sent" ? (event.data as MessageView) : undefined;
      if (message?.body !== undefined && belongsTo(conversation, message)) await show([message]);
    }
  } finally {
    leave.abort();
  }
  out.result({ messages: [...seen.values()] }, () => []);
}
