// What landing costs besides the gate, on a repository where every checkout and status is slow.

import { landInLoop, landWithMuster, openRig, setting } from "./support/landing-rig.js";

const files = setting("BENCH_FILES", 50_000);
/** One full batch. Each has a worktree of every file until it lands. */
const submissions = setting("BENCH_SUBMISSIONS", 16);

export async function largeRepository() {
  const loop = await landInLoop(await openRig({ submissions, files }));
  const muster = await landWithMuster(await openRig({ submissions, files }));
  if (muster.landed !== submissions) throw new Error(`Only ${muster.landed} of ${submissions} landed.`);

  const each = (name, totalMs) => ({ name, samples: [totalMs / submissions], unit: "ms each" });
  return [
    each(`Plain loop's git time, ${files} files`, loop.gitMs),
    each("Muster, from the queue to the target", muster.landingMs),
    { name: "Muster against the plain loop", ratio: muster.landingMs / loop.gitMs, atMost: 1 },
    each("Before that, making and pinning a workspace", muster.queueingMs),
    each("After that, removing it", muster.clearingMs),
  ];
}
