export function median(samples) {
  const sorted = samples.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

export function ratioOf(samples, baseline) {
  return median(samples) / median(baseline);
}

/**
 * Gives each contender's samples, one for each round. They take turns, so that a change in the machine's load
 * reaches them all. One more round comes first, as a warm-up.
 */
export async function interleave(rounds, contenders) {
  const samples = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));

  for (let round = 0; round <= rounds; round += 1) {
    for (const [name, measure] of Object.entries(contenders)) {
      const sample = await measure();
      if (round > 0) samples[name].push(sample);
    }
  }
  return samples;
}

/** The median of `count` runs of `measure`, one after another. */
export async function medianOf(count, measure) {
  const samples = [];
  while (samples.length < count) samples.push(await measure());
  return median(samples);
}
