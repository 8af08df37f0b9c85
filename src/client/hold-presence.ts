// An attached agent's one connection while it is idle: a stream that stands for its heartbeats, and tells of mail.

import type { IncomingMessage } from "node:http";
import { addAbortSignal } from "node:stream";
import { createParser } from "eventsource-parser";
import type { Connection } from "./client.ts";
import { failOver } from "./failover.ts";
import { heartbeatMs, presencePath } from "./routes.ts";
import { answerMs, type Exchange } from "./send.ts";
import { brokenOff, openTransfer, replyOf } from "./transfer.ts";
import { readReply } from "./wire.ts";

export interface Hold {
  wakeable: boolean;
  /** Called when there is unread mail that should wake the agent, and each time that more comes. */
  onMail(): void;
  /** Ends the stream, but only once it is open: an opening that the relay took late could undo the next one. */
  signal: AbortSignal;
}

/** It leaves time to reach another replica before the agent counts as offline. */
const silenceMs = heartbeatMs + answerMs;

async function open(exchange: Exchange, body: Buffer): Promise<IncomingMessage> {
  const response = await openTransfer(exchange, body);
  const isStream = response.headers["content-type"]?.startsWith("text/event-stream");
  if (!isStream) readReply(await replyOf(exchange, response), exchange.url);
  return response;
}

/** Resolves when the relay ends the stream, which is how it asks for the next. */
export async function holdPresence({ url, token }: Connection, { wakeable, onMail, signal }: Hold): Promise<void> {
  const body = Buffer.from(JSON.stringify({ wakeable }));
  const headers = {
    authorization: `Bearer ${token}`,
    "content-type": "application/json",
    "content-length": body.length,
  };

  const { exchange, response } = await failOver(url, async (address, hangs) => {
    const target = new URL(address.replace(/\/$/, "") + presencePath);
    const exchange = { method: "POST", url: target, headers, signal: hangs, silenceMs };
    return { exchange, response: await open(exchange, body) };
  });

  const parser = createParser({ onEvent: onMail });
  try {
    for await (const text of addAbortSignal(signal, response).setEncoding("utf8")) parser.feed(text);
  } catch (error) {
    throw brokenOff({ ...exchange, signal }, error);
  }
}
