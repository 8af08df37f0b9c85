// What batching saves: the gate runs for 32 submissions that were queued during a pause.
import { describe, expect, it } from "vitest";
import { batchSize, withVerdict } from "../../src/relay/landing/batch-size.ts";
import { afterFailure, afterMove, afterPass, type Batch, nextStep } from "../../src/relay/landing/next-step.ts";
import { randomFrom } from "../support/seeds.ts";
import { openWorld, runUntilIdle } from "./simulation/world.ts";
import { commandTask } from "./support/plan.ts";
import { sqlite } from "./support/stores.ts";

const ids = Array.from({ length: 32 }, (_, place) => `t${place}`);
const failure = { step: "gate", reason: "", output: "" } as const;

async function throughRelay(bad) {
  const changesOf = (id) => ({ [id]: bad.includes(id) ? "bad" : "good" });
  const world = await openWorld(
    sqlite,
    ids.map((id) => commandTask(id)),
    { changesOf },
  );
  await world.setPaused(true);
  await runUntilIdle(world);

  await world.setPaused(false);
  await runUntilIdle(world);

  const statuses = await world.plan.statuses();
  return { runs: world.gateRuns.length, landed: ids.filter((id) => statuses[id] === "landed") };
}

/** The same, from the queue's decisions alone. The first run is the plan's check of the bare target. */
function throughDecisions(bad) {
  const waiting = ids.map((id) => ({ submissionId: id, candidate: id, tree: id }));
  const landed = [];
  let runs = 1;
  let record = { judged: 0, failures: 0 };
  let batch: Batch | undefined;

  while (waiting.length > 0) {
    if (!batch?.layers.length) {
      const layers = waiting.slice(0, batchSize(record, 16));
      batch = { base: "", baseTree: "", layers, passed: 0, failed: null, baseChecked: false };
    }

    const step = nextStep(batch, "green");
    if ("failure" in step) {
      waiting.shift();
      record = withVerdict(record, true);
      batch = undefined;
    } else if (step.do === "check") {
      runs += 1;
      const fails = batch.layers.slice(0, step.length).some(({ submissionId }) => bad.includes(submissionId));
      batch = fails ? afterFailure(batch, step.length, failure) : afterPass(batch, step.length);
    } else {
      for (const { submissionId } of waiting.splice(0, step.length)) {
        landed.push(submissionId);
        record = withVerdict(record, false);
      }
      batch = afterMove(batch, step.length, batch.layers[step.length - 1]);
    }
  }
  return { runs, landed };
}

describe("32 submissions that were queued during a pause", () => {
  it("all land in at most 3 gate runs when all are good", async () => {
    const { runs, landed } = await throughRelay([]);

    expect(landed).toEqual(ids);
    expect(runs).toBeLessThanOrEqual(3);
  });

  it("land but for one bad one in at most 12 gate runs, wherever it sits", () => {
    for (const bad of ids) {
      const { runs, landed } = throughDecisions([bad]);

      expect(landed).toEqual(ids.filter((id) => id !== bad));
      expect(runs, `the runs when ${bad} is bad`).toBeLessThanOrEqual(12);
    }
  });

  it.each([
    [4, 26],
    [8, 42],
  ])("with %i bad ones take a mean of at most %i gate runs", (count, most) => {
    const counts = Array.from({ length: 20 }, (_, seed) => {
      const { pick } = randomFrom(seed);
      const bad = new Set();
      while (bad.size < count) bad.add(pick(ids));
      return throughDecisions([...bad]).runs;
    });

    expect(counts.reduce((sum, runs) => sum + runs) / counts.length).toBeLessThanOrEqual(most);
  });

  it.each(["t0", "t13", "t31"])("cost the relay just the runs that it decides on, when %s is bad", async (bad) => {
    expect(await throughRelay([bad])).toEqual(throughDecisions([bad]));
  });
});
