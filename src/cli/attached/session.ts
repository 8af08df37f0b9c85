// One client's tool calls: each is held until the agent is attached, bounded in time, and settled once it is answered.

import type { Home } from "../../local/home.ts";
import { MusterError } from "../../protocol/errors.ts";
import { newId } from "../../protocol/ids.ts";
import { limits } from "../../protocol/limits.ts";
import type { OperationName, OutputOf } from "../../protocol/operations/index.ts";
import { formatDuration } from "../../protocol/text.ts";
import { keepingEnvironment, takingOrigin } from "../../protocol/tool-contracts.ts";
import { type Invoke, runTool, type Tool, type ToolResult } from "../../protocol/tools.ts";
import type { Attachment, Identity } from "./attachment.ts";
import { clientName } from "./default-name.ts";
import { rideOutBriefly } from "./outages.ts";
import { Presence } from "./presence.ts";
import { complain } from "./repeat.ts";
import type { ToolSet } from "./tool-sets.ts";
import { wakeRouteFor } from "./wake-routes.ts";

export interface ToolCall {
  tool: Tool;
  input: Record<string, unknown>;
  meta: Record<string, unknown>;
  cancelled: AbortSignal;
}

export interface Answer {
  result: ToolResult;
  /** To be called once the client has the result. */
  onWritten(): void;
}

function tooSlow(): MusterError {
  return new MusterError(
    "unreachable",
    `The relay did not answer within ${formatDuration(limits.waitMs)}, so the call may or may not have taken effect.`,
    "Ask the person to check it with `muster up`.",
  );
}

function unlessAborted<Result>(work: Promise<Result>, signal: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    work.then(resolve, reject);
    if (signal.aborted) reject(signal.reason);
    signal.addEventListener("abort", () => reject(signal.reason), { once: true });
  });
}

export class Session {
  readonly #home: Home;
  readonly #attachment: Attachment;
  readonly #toolSet: ToolSet;
  #presence: Presence | undefined;
  /** Who the agent was last told that it is. */
  #told: Identity | undefined;
  /** Mail that the client has been given, and that the relay still holds as unacknowledged. */
  readonly #handedOver = new Set<string>();

  constructor(home: Home, attachment: Attachment, toolSet: ToolSet) {
    this.#home = home;
    this.#attachment = attachment;
    this.#toolSet = toolSet;
  }

  /** Attaches, now that the client is known. */
  begin(announcedName: string | undefined): void {
    if (this.#presence) return;

    const client = clientName(announcedName);
    this.#attachment.client = client;
    this.#presence = new Presence(this.#attachment, wakeRouteFor(client, this.#home), this.#toolSet);
  }

  async answer({ tool, input, meta, cancelled }: ToolCall): Promise<Answer> {
    const ended = new AbortController();
    const timer = setTimeout(() => ended.abort(tooSlow()), limits.waitMs);
    cancelled.addEventListener("abort", () => ended.abort(), { once: true });
    if (cancelled.aborted) ended.abort();

    const shown: string[] = [];
    const invoke = this.#invoker(ended.signal, shown);
    const bounded: Tool = { ...tool, run: async (args) => unlessAborted(tool.run(args, invoke), ended.signal) };
    const run = async (): Promise<ToolResult> => {
      await this.#presence?.noteCall(meta);
      return runTool(bounded, input, invoke, this.#toolSet.inboxTool);
    };

    const readsInbox = tool.listing.name === this.#toolSet.inboxTool;
    const result = await (readsInbox && this.#presence ? this.#presence.whileReading(run) : run());
    clearTimeout(timer);

    const identity = this.#attachment.current;
    if (identity && (identity.name !== this.#told?.name || identity.project !== this.#told.project)) {
      const where = identity.project ? `, in the project "${identity.project}"` : "";
      result.content.push({ type: "text", text: `Your name is "${identity.name}"${where}.` });
    }

    const onWritten = (): void => {
      this.#told = identity;
      if (result.isError || shown.length === 0) return;
      for (const id of shown) this.#handedOver.add(id);
      rideOutBriefly(() => this.#acknowledge()).catch(complain);
    };
    return { result, onWritten };
  }

  async end(): Promise<void> {
    await this.#acknowledge();
    await this.#attachment.leave();
  }

  async #acknowledge(): Promise<void> {
    const ids = [...this.#handedOver];
    // An id means something only in the inbox that it came from.
    const { name, project, issuer } = this.#attachment.current ?? {};
    const isSameInbox = name === this.#told?.name && project === this.#told?.project && issuer === this.#told?.issuer;

    if (ids.length > 0 && isSameInbox) await this.#attachment.call("inbox.ack", { ids });
    for (const id of ids) this.#handedOver.delete(id);
  }

  /** Most sessions never spawn, so what this takes is loaded only now. */
  async #fromHere<Output>(name: OperationName, call: (origin: object) => Promise<Output>): Promise<Output> {
    const [{ findCheckout }, { withOrigin }] = await Promise.all([
      import("../../local/checkout.ts"),
      import("../../local/origin.ts"),
    ]);
    // The first call of a session may be what starts the runner.
    await this.#attachment.whoAmI();
    const isKept = (output: Output): boolean => {
      const { repeated, tookEnvironment } = output as { repeated?: boolean; tookEnvironment?: boolean };
      return tookEnvironment ?? repeated === false;
    };
    const checkout = await findCheckout();
    // A desktop app starts its servers in no repository. Such a host works in one that the project has.
    if (name === "hosts.open" && checkout instanceof MusterError) return call({});
    return withOrigin(this.#home, checkout, call, keepingEnvironment.includes(name) ? isKept : undefined);
  }

  /** The ids of the mail that it takes from the inbox are added to `shown`. */
  #invoker(signal: AbortSignal, shown: string[]): Invoke {
    return async (name, input) => {
      // The note of unread mail is a courtesy, and not worth waiting out an outage for.
      if (name === "inbox.unread") return unlessAborted(this.#attachment.call(name, input, { signal }), signal);

      const idempotencyKey = newId("call");
      const call = (origin?: object): Promise<OutputOf<typeof name>> =>
        rideOutBriefly(async () => {
          if (name === "inbox.take") await this.#acknowledge();
          return this.#attachment.call(name, { ...input, ...origin }, { idempotencyKey, signal });
        }, signal);
      const output = await (takingOrigin.includes(name) ? this.#fromHere(name, call) : call());

      if (name === "leases.claim" || name === "leases.renew") {
        const { withFolder } = await import("./lease-folder.ts");
        return withFolder(this.#home, output as OutputOf<"leases.renew">) as typeof output;
      }
      if (name === "inbox.take") shown.push(...(output as OutputOf<"inbox.take">).messages.map(({ id }) => id));
      return output;
    };
  }
}
