import { idempotencyHeader, projectHeader } from "../protocol/access.ts";
import { type ErrorBody, MusterError } from "../protocol/errors.ts";
import type { MusterEvent } from "../protocol/events.ts";
import { limits } from "../protocol/limits.ts";
import {
  type InputOf,
  type Operation,
  type OperationName,
  type OutputOf,
  operations,
  pathFields,
} from "../protocol/operations/index.ts";
import { type EventOptions, followEvents } from "./follow-events.ts";
import { answerMs, type Reply, send } from "./send.ts";

export interface Connection {
  url: string;
  token: string;
  /** By default the token's own project. */
  project?: string | undefined;
}

export interface CallOptions {
  /** A write that is repeated with the same key has one effect. */
  idempotencyKey?: string | undefined;
  signal?: AbortSignal | undefined;
}

function toRequest(contract: Operation, input: object, base: string): { url: URL; body?: string } {
  const fields = new Map(Object.entries(input).filter(([, value]) => value !== undefined));
  let { path } = contract;
  for (const field of pathFields(contract)) {
    path = path.replace(`:${field}`, encodeURIComponent(fields.get(field)));
    fields.delete(field);
  }

  const url = new URL(base.replace(/\/$/, "") + path);
  if (contract.method === "POST") return { url, body: JSON.stringify(Object.fromEntries(fields)) };

  for (const [field, value] of fields) url.searchParams.set(field, String(value));
  return { url };
}

/** A read is answered at once unless it asks to wait. A write may be a whole plan, and giving up would not undo it. */
function silenceLimit({ method }: Operation, input: { wait?: unknown; waitMs?: unknown }): number | undefined {
  return method === "GET" && !input.wait ? answerMs + (Number(input.waitMs) || 0) : undefined;
}

function readReply({ status, headers, body }: Reply, url: URL): unknown {
  const parsed = headers["content-type"]?.includes("json") ? JSON.parse(body) : undefined;
  if (status === 200 && parsed) return parsed;

  const error: ErrorBody["error"] | undefined = parsed?.error;
  if (error?.code) throw new MusterError(error.code, error.message, error.hint);
  throw new MusterError("unreachable", `${url.origin} answered ${status}, and not as a relay does.`);
}

/** Calls a relay's operations by name. A failure is thrown as a `MusterError`. */
export class MusterClient {
  readonly #connection: Connection;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  async call<Name extends OperationName>(
    name: Name,
    input: InputOf<Name>,
    { idempotencyKey, signal }: CallOptions = {},
  ): Promise<OutputOf<Name>> {
    const { url: base, token, project } = this.#connection;
    const contract: Operation = operations[name];
    const { url, body } = toRequest(contract, input, base);

    // The relay would hang up in the middle of the upload, which looks like an outage.
    if (body !== undefined && Buffer.byteLength(body) > limits.bodyBytes) {
      throw new MusterError("too_large", `The call is over the limit of ${limits.bodyBytes / 2 ** 20} MiB.`);
    }

    const headers = {
      authorization: `Bearer ${token}`,
      "content-type": "application/json",
      ...(project && { [projectHeader]: project }),
      ...(idempotencyKey !== undefined && { [idempotencyHeader]: idempotencyKey }),
    };
    const silenceMs = silenceLimit(contract, input as object);
    const reply = await send({ method: contract.method, url, headers, body, signal, silenceMs });
    return readReply(reply, url) as OutputOf<Name>;
  }

  /** The project's events as they happen. It reconnects by itself, and misses none. */
  events(options: EventOptions = {}): AsyncGenerator<MusterEvent> {
    return followEvents(() => this, options);
  }
}
