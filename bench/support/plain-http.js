// HTTP on a plain socket, as thin as the peer's client. It reads only what Node's server writes.

import { EventEmitter, once } from "node:events";
import { connect } from "node:net";
import { createParser } from "eventsource-parser";
import { onCleanUp } from "./scratch.js";

/** Calls `onBody` with each whole body, or with each chunk of one that has no length. */
function readResponses(socket, { onHead, onBody }) {
  let unread = Buffer.alloc(0);
  let isChunked = false;

  socket.on("data", (piece) => {
    unread = Buffer.concat([unread, piece]);

    for (;;) {
      const divider = isChunked ? "\r\n" : "\r\n\r\n";
      const headEnd = unread.indexOf(divider);
      if (headEnd === -1) return;

      const head = unread.toString("latin1", 0, headEnd);
      const start = headEnd + divider.length;
      const length = isChunked ? Number.parseInt(head, 16) : Number(/content-length: (\d+)/i.exec(head)?.[1] ?? 0);
      const end = start + length + (isChunked ? divider.length : 0);
      if (unread.length < end) return;

      const body = unread.toString("utf8", start, start + length);
      unread = unread.subarray(end);
      if (!isChunked) {
        if (!head.startsWith("HTTP/1.1 200")) throw new Error(`The server refused:\n${head}\n${body}`);
        isChunked = /transfer-encoding: chunked/i.test(head);
        onHead?.();
      }
      if (length > 0) onBody(body);
    }
  });
}

function open(url, token) {
  const { host, hostname, port } = new URL(url);
  const socket = connect({ host: hostname, port, noDelay: true });
  onCleanUp(() => socket.destroy());
  return { socket, headers: `host: ${host}\r\nauthorization: Bearer ${token}\r\n` };
}

/** Gives a function that posts JSON, and resolves to the reply. It has one connection. */
export function openPoster(url, token) {
  const { socket, headers } = open(url, token);
  let waiting;
  readResponses(socket, { onBody: (body) => waiting.resolve(JSON.parse(body)) });
  socket.on("close", () => waiting?.reject(new Error(`${url} hung up.`)));

  return (path, input) =>
    new Promise((resolve, reject) => {
      if (socket.destroyed) throw new Error(`${url} hung up while the connection was idle.`);

      waiting = { resolve, reject };
      const body = JSON.stringify(input);
      const about = `content-type: application/json\r\ncontent-length: ${Buffer.byteLength(body)}\r\n`;
      socket.write(`POST ${path} HTTP/1.1\r\n${headers}${about}\r\n${body}`);
    });
}

/** Resolves once the stream of server-sent events is open. */
export async function follow(url, path, token, onEvent) {
  const { socket, headers } = open(url, token);
  const parser = createParser({ onEvent: ({ data }) => data && onEvent(JSON.parse(data)) });
  const stream = new EventEmitter();
  readResponses(socket, { onHead: () => stream.emit("open"), onBody: (chunk) => parser.feed(chunk) });

  socket.write(`GET ${path} HTTP/1.1\r\n${headers}\r\n`);
  await once(stream, "open", { signal: AbortSignal.timeout(30_000) });
}
