// Keeps an attached agent on the roster, and rings its doorbell when mail comes that should wake it.

import { setTimeout as sleep } from "node:timers/promises";
import { explain } from "../../protocol/errors.ts";
import { limits } from "../../protocol/limits.ts";
import { heartbeatMs } from "../../protocol/mail.ts";
import { listSome } from "../../protocol/text.ts";
import type { Attachment } from "./attachment.ts";
import { complain, repeat } from "./repeat.ts";
import type { ToolSet } from "./tool-sets.ts";
import type { WakeRoute } from "./wake-routes.ts";

/** Each ring costs a turn. Until one is answered, or this long has passed, more mail does not ring again. */
const quietMs = 60_000;

/** It holds nothing that a sender wrote. The time is there because Claude Code drops a repeated text. */
function doorbellText(senders: string[], { inboxTool, replyTool }: ToolSet): string {
  return (
    `Muster has mail for you from ${listSome(senders, 5)} (${new Date().toISOString()}). ` +
    `Read it with the MCP tool ${inboxTool}. Answer, if need be, with ${replyTool} and no other tool.`
  );
}

export class Presence {
  readonly #attachment: Attachment;
  readonly #route: WakeRoute | undefined;
  readonly #toolSet: ToolSet;
  readonly #beatNow: () => void;
  readonly #lookNow: () => void;
  /** Mail up to here has been rung for. */
  #cursor = "0";
  #quietUntil = 0;
  #inboxCalls = 0;
  /** A route that has failed is tried again after the agent's next tool call. */
  #hasFailed = false;

  constructor(attachment: Attachment, route: WakeRoute | undefined, toolSet: ToolSet) {
    this.#attachment = attachment;
    this.#route = route;
    this.#toolSet = toolSet;
    this.#beatNow = repeat((signal) => this.#beat(signal));
    this.#lookNow = repeat((signal) => this.#look(signal));

    attachment.on("change", () => {
      this.#cursor = "0";
      this.#quietUntil = 0;
      this.#beatNow();
      this.#lookNow();
    });
  }

  get #isWakeable(): boolean {
    return !this.#hasFailed && this.#route?.exists() === true;
  }

  async noteCall(meta: Record<string, unknown>): Promise<void> {
    const wasWakeable = this.#isWakeable;
    this.#hasFailed = false;
    await this.#route?.learn?.(meta).catch(complain);
    if (this.#isWakeable === wasWakeable) return;

    this.#beatNow();
    this.#lookNow();
  }

  /** An agent that is reading its inbox needs no doorbell. */
  async whileReading<Result>(read: () => Promise<Result>): Promise<Result> {
    this.#inboxCalls += 1;
    this.#lookNow();
    try {
      return await read();
    } finally {
      this.#inboxCalls -= 1;
      this.#quietUntil = 0;
      this.#lookNow();
    }
  }

  async #beat(signal: AbortSignal): Promise<void> {
    // It is not aborted: a beat that the relay took late could undo the one after it.
    await this.#attachment.call("agents.heartbeat", { wakeable: this.#isWakeable });
    await sleep(heartbeatMs, undefined, { signal });
  }

  async #look(signal: AbortSignal): Promise<void> {
    if (!this.#isWakeable || this.#inboxCalls > 0) return sleep(heartbeatMs, undefined, { signal });
    if (this.#quietUntil > performance.now()) return sleep(this.#quietUntil - performance.now(), undefined, { signal });

    const look = { after: this.#cursor, waitMs: limits.waitMs };
    const { wakingFrom, cursor } = await this.#attachment.call("inbox.unread", look, { signal });
    if (wakingFrom.length === 0 || signal.aborted) return;

    this.#cursor = cursor;
    this.#quietUntil = performance.now() + quietMs;
    try {
      await this.#route?.ring(doorbellText(wakingFrom, this.#toolSet));
    } catch (error) {
      complain(`The agent cannot be woken. ${explain(error)}`);
      this.#cursor = "0";
      this.#quietUntil = 0;
      this.#hasFailed = true;
      this.#beatNow();
    }
  }
}
