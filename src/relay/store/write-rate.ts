import { LRUCache } from "lru-cache";
import { MusterError } from "../../protocol/errors.ts";

/** A token bucket for each token, holding one second's writes. Each replica counts for itself. */
export class WriteRate {
  readonly #perSecond: number;
  readonly #now: () => number;
  readonly #buckets = new LRUCache<string, { left: number; at: number }>({ max: 10_000 });

  constructor(perSecond: number, now: () => number) {
    this.#perSecond = perSecond;
    this.#now = now;
  }

  spend(tokenId: string): void {
    const now = this.#now();
    const bucket = this.#buckets.get(tokenId) ?? { left: this.#perSecond, at: now };
    const left = Math.min(this.#perSecond, bucket.left + (Math.max(0, now - bucket.at) * this.#perSecond) / 1000);
    this.#buckets.set(tokenId, { left: left < 1 ? left : left - 1, at: now });
    if (left >= 1) return;

    const message = `This token is over its limit of ${this.#perSecond} writes a second, so nothing was stored.`;
    throw new MusterError("rate_limited", message, "Try again in a second.");
  }
}
