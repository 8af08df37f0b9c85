// How many submissions to gate at once. A batch is cheapest when it is about as likely to pass as to fail.
// The constants gave the fewest gate runs in a simulation of 32 submissions with 1, 4 and 8 bad ones.

/** Counts in which each earlier submission weighs a little less. */
export interface TrackRecord {
  judged: number;
  failures: number;
}

const fading = 0.95;
/** Good submissions that are taken for granted, so that a first failure does not shrink batches to one. */
const assumedGood = 6;
const failuresPerBatch = 0.5;

export function withVerdict({ judged, failures }: TrackRecord, isBad: boolean): TrackRecord {
  // PostgreSQL refuses a number that is too small for it.
  const remembered = failures < 0.001 ? 0 : failures * fading;
  return { judged: judged * fading + 1, failures: remembered + (isBad ? 1 : 0) };
}

export function batchSize({ judged, failures }: TrackRecord, most: number): number {
  return Math.max(1, Math.min(most, Math.round((failuresPerBatch * (judged + assumedGood)) / failures)));
}
