// Exchanges whose bodies are streams: an artifact's content, going up or coming down, and an agent's presence.

import { createHash } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import type { ArtifactView } from "../protocol/artifacts.ts";
import { explain, MusterError } from "../protocol/errors.ts";
import type { Exchange, Reply } from "./send.ts";
import { trustOptions } from "./trust.ts";

export type Content = Uint8Array | AsyncIterable<Uint8Array>;

const usualSilenceMs = 60_000;

function ignore(): void {}

export function brokenOff({ url, signal }: Exchange, error: unknown): unknown {
  if (signal?.aborted) return signal.reason;
  const message = `The transfer with the relay at ${url.origin} failed: ${explain(error)}.`;
  return new MusterError("unreachable", message, "Check that it is up, and try again.");
}

/** Resolves at the response's head, which for a refusal comes before the content has all been sent. */
export async function openTransfer(exchange: Exchange, content: Content = new Uint8Array()): Promise<IncomingMessage> {
  const { method, url, headers, signal, silenceMs = usualSilenceMs } = exchange;
  const { request } = await (url.protocol === "https:" ? import("node:https") : import("node:http"));

  return new Promise((resolve, reject) => {
    const outgoing = request(url, { method, headers, signal, timeout: silenceMs, ...trustOptions() });
    const source = Readable.from(content instanceof Uint8Array ? [content] : content, { objectMode: false });
    outgoing.on("timeout", () => outgoing.destroy(new Error("it stopped answering")));
    outgoing.on("error", (error) => reject(brokenOff(exchange, error)));
    // After an early refusal a write can fail late, when Node has already taken its own listener off the socket.
    outgoing.on("socket", (socket) => socket.off("error", ignore).on("error", ignore));
    outgoing.on("close", () => source.destroy());
    outgoing.on("response", (response) => {
      response.on("end", () => outgoing.writableFinished || outgoing.destroy());
      resolve(response);
    });
    source.on("error", (error) => {
      reject(error);
      outgoing.destroy();
    });
    source.pipe(outgoing);
  });
}

export async function replyOf(exchange: Exchange, response: IncomingMessage): Promise<Reply> {
  const body = await text(response).catch((error) => Promise.reject(brokenOff(exchange, error)));
  return { status: response.statusCode ?? 0, headers: response.headers, body };
}

export async function* verified(
  exchange: Exchange,
  response: IncomingMessage,
  { id, sha256 }: Pick<ArtifactView, "id" | "sha256">,
): AsyncGenerator<Uint8Array> {
  const hash = createHash("sha256");
  try {
    for await (const piece of response) {
      hash.update(piece);
      yield piece;
    }
  } catch (error) {
    throw brokenOff(exchange, error);
  }

  if (hash.digest("hex") === sha256) return;
  throw new MusterError("corrupt", `The content of ${id} does not match its SHA-256.`, "Do not use what was received.");
}
