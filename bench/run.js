// Runs every benchmark, or those that are named, and prints their figures and targets. It exits 1 if one is missed.

import { cpus } from "node:os";
import { builtinMemory } from "./builtin-memory.js";
import { connectedAgents } from "./connected-agents.js";
import { dashboard } from "./dashboard.js";
import { inbox } from "./inbox.js";
import { landing } from "./landing.js";
import { largePlan } from "./large-plan.js";
import { largeRepository } from "./large-repository.js";
import { latency } from "./latency.js";
import { planPage } from "./plan-page.js";
import { replicas } from "./replicas.js";
import { routing } from "./routing.js";
import { spawn } from "./spawn.js";
import { startUp } from "./start-up.js";
import { median } from "./support/rounds.js";
import { cleanUp } from "./support/scratch.js";
import { tenTimes } from "./ten-times.js";
import { throughput } from "./throughput.js";
import { writeCeiling } from "./write-ceiling.js";

/**
 * Each gives rows: a figure is `{ name, samples, unit }`, and a target `{ name, ratio, atLeast | atMost }`.
 * A target may have an `amount` and a `unit` in place of the ratio. A row of `{ name, text }` is printed as it is.
 */
const benchmarks = {
  throughput,
  latency,
  inbox,
  spawn,
  "builtin-memory": builtinMemory,
  landing,
  routing,
  "large-plan": largePlan,
  "ten-times": tenTimes,
  "plan-page": planPage,
  "large-repository": largeRepository,
  dashboard,
  "connected-agents": connectedAgents,
  replicas,
  "write-ceiling": writeCeiling,
  "start-up": startUp,
};

function isMissed({ ratio, amount = ratio, atLeast = 0, atMost = Number.POSITIVE_INFINITY }) {
  return amount !== undefined && !(amount >= atLeast && amount <= atMost);
}

function rounded(number) {
  return number.toLocaleString("en", { maximumSignificantDigits: 3 });
}

function cellsOf(row) {
  const { name, samples, unit = "×", ratio, amount = ratio, atLeast, atMost } = row;
  if (row.text) return [name, row.text, ""];
  if (samples) {
    const range = `${rounded(Math.min(...samples))} to ${rounded(Math.max(...samples))}`;
    return [name, `${rounded(median(samples))} ${unit}`, samples.length > 1 ? `rounds: ${range}` : ""];
  }

  const target = atLeast === undefined ? `at most ${atMost}` : `at least ${atLeast}`;
  return [name, `${rounded(amount)} ${unit}`, `${isMissed(row) ? "MISSED" : "met"}: ${target}`];
}

async function run(name) {
  console.log(`\n${name}`);
  try {
    for await (const row of await benchmarks[name]()) {
      const [label, value, note] = cellsOf(row);
      console.log(`  ${label.padEnd(48)}${value.padEnd(20)}${note}`);
      if (isMissed(row)) process.exitCode = 1;
    }
  } finally {
    await cleanUp();
  }
}

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(benchmarks);
const unknown = names.find((name) => !Object.hasOwn(benchmarks, name));
if (unknown) {
  console.error(`There is no benchmark "${unknown}". Choose from: ${Object.keys(benchmarks).join(", ")}.`);
  process.exit(2);
}

for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => cleanUp().then(() => process.exit(130)));
process.once("uncaughtException", (error) => {
  console.error(error);
  cleanUp().then(() => process.exit(1));
});

console.log(`Node ${process.versions.node} on ${cpus().length} × ${cpus()[0].model}`);
for (const name of names) await run(name);
// The code of `muster mcp`, which connected-agents runs here, keeps timers for the life of its process.
process.exit();
