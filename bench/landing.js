// How many gate runs, and how long, the queue takes to land independent submissions.

import { createHash } from "node:crypto";
import { modelGateRuns } from "./support/landing-model.js";
import { landInLoop, landWithMuster, openRig, setting } from "./support/landing-rig.js";

const submissions = setting("BENCH_SUBMISSIONS", 32);
const gateSeconds = setting("BENCH_GATE_SECONDS", 5);
const seeds = 20;
/** How many of the seeds run on real git too. */
const realSeeds = setting("BENCH_REAL_SEEDS", 1);
const places = Array.from({ length: submissions }, (_, place) => place);

function badPlaces(seed, amount) {
  const key = (place) => createHash("sha256").update(`${seed}/${place}`).digest().readUInt32BE();
  return places.toSorted((a, b) => key(a) - key(b)).slice(0, amount);
}

/** With an instant gate. It fails if the model has drifted from the queue, since most counts are the model's. */
async function landForReal(bad) {
  const result = await landWithMuster(await openRig({ submissions, bad }));
  const modelled = modelGateRuns(submissions, bad);
  if (result.gateRuns !== modelled || result.landed !== submissions - bad.length) {
    throw new Error(`With ${bad} bad, ${result.landed} landed in ${result.gateRuns} runs. The model has ${modelled}.`);
  }
  return result;
}

async function allGood() {
  const loop = await landInLoop(await openRig({ submissions, gateSeconds }));
  const muster = await landWithMuster(await openRig({ submissions, gateSeconds }));

  return [
    { name: `Plain loop, ${submissions} good, ${gateSeconds} s gate`, samples: [loop.totalMs / 1000], unit: "s" },
    { name: "Muster, the same", samples: [muster.landingMs / 1000], unit: "s" },
    { name: "All good, speed-up", ratio: loop.totalMs / muster.landingMs, atLeast: 8 },
    { name: "All good, landed", amount: muster.landed, unit: "landed", atLeast: submissions },
    { name: "All good, gate runs", amount: muster.gateRuns, unit: "runs", atMost: 3 },
  ];
}

async function oneBad() {
  const modelled = places.map((place) => modelGateRuns(submissions, [place]));
  const most = Math.max(...modelled);
  const rows = [{ name: "One bad, the worst place (model)", amount: most, unit: "runs", atMost: 12 }];

  for (const place of new Set([0, modelled.indexOf(most), Math.floor(submissions / 2), submissions - 1])) {
    const { gateRuns, landed } = await landForReal([place]);
    rows.push(
      { name: `One bad, at ${place + 1}, gate runs`, amount: gateRuns, unit: "runs", atMost: 12 },
      { name: `One bad, at ${place + 1}, landed`, amount: landed, unit: "landed", atLeast: submissions - 1 },
    );
  }
  return rows;
}

async function manyBad(amount, atMost) {
  const draws = Array.from({ length: seeds }, (_, seed) => badPlaces(seed, amount));
  for (const bad of draws.slice(0, realSeeds)) await landForReal(bad);

  const mean = draws.reduce((sum, bad) => sum + modelGateRuns(submissions, bad), 0) / seeds;
  return { name: `${amount} bad, mean of ${seeds} seeds (model)`, amount: mean, unit: "runs", atMost };
}

export async function landing() {
  return [...(await allGood()), ...(await oneBad()), await manyBad(4, 26), await manyBad(8, 42)];
}
