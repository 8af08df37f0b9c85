// Keeps an attached agent on the roster, and rings its doorbell when mail comes that should wake it.

import { setTimeout as sleep } from "node:timers/promises";
import { explain } from "../../protocol/errors.ts";
import { listSome } from "../../protocol/text.ts";
import type { Attachment } from "./attachment.ts";
import { complain, repeat } from "./repeat.ts";
import type { ToolSet } from "./tool-sets.ts";
import type { WakeRoute } from "./wake-routes.ts";

/** Each ring costs a turn. Until one is answered, or this long has passed, more mail does not ring again. */
const quietMs = 60_000;
/** A route can come and go with no notice. */
const routeCheckMs = 25_000;
/** So that a relay which ends every stream at once is not flooded. */
const reopenMs = 100;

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
  readonly #holdAnew: () => void;
  readonly #lookNow: () => void;
  /** Mail up to here has been rung for. */
  #cursor = "0";
  /** How often the relay has told of mail, and what that count was at the last look that found none. */
  #notices = 0;
  #settledNotices = 0;
  #saidWakeable = false;
  #quietUntil = 0;
  #inboxCalls = 0;
  /** A route that has failed is tried again after the agent's next tool call. */
  #hasFailed = false;

  constructor(attachment: Attachment, route: WakeRoute | undefined, toolSet: ToolSet) {
    this.#attachment = attachment;
    this.#route = route;
    this.#toolSet = toolSet;
    this.#holdAnew = repeat((signal) => this.#hold(signal));
    this.#lookNow = repeat((signal) => this.#look(signal));

    attachment.on("change", () => {
      this.#cursor = "0";
      this.#quietUntil = 0;
      this.#holdAnew();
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

    this.#holdAnew();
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

  async #hold(signal: AbortSignal): Promise<void> {
    this.#saidWakeable = this.#isWakeable;
    await this.#attachment.holdPresence({ wakeable: this.#saidWakeable, onMail: () => this.#noteMail(), signal });
    await sleep(reopenMs, undefined, { signal });
  }

  #noteMail(): void {
    // A flood of mail would otherwise cut every look short.
    if (this.#notices === this.#settledNotices) this.#lookNow();
    this.#notices += 1;
  }

  async #look(signal: AbortSignal): Promise<void> {
    if (this.#isWakeable !== this.#saidWakeable) this.#holdAnew();

    const notices = this.#notices;
    const mayRing = notices > this.#settledNotices && this.#isWakeable && this.#inboxCalls === 0;
    if (!mayRing) return sleep(routeCheckMs, undefined, { signal });
    if (this.#quietUntil > performance.now()) return sleep(this.#quietUntil - performance.now(), undefined, { signal });

    const { wakingFrom, cursor } = await this.#attachment.call("inbox.unread", { after: this.#cursor }, { signal });
    if (wakingFrom.length === 0) this.#settledNotices = notices;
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
    }
  }
}
