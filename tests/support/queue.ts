import { existsSync } from "node:fs";
import { expect } from "vitest";
import { MusterClient } from "../../src/client/index.ts";

/** Runs a plan whose tasks reach the queue in the order given, and lets it go once they are all waiting there. */
export async function queueInOrder(machine, tasks, ...flags) {
  const { repositoryId } = await machine.json("init");
  await machine.json("up");
  const client = new MusterClient(machine.service("relay"));
  const key = { repositoryId, target: "main" };
  await client.call("queues.pause", key);

  const run = machine.startPlan({ concurrency: tasks.length, tasks }, "--wait", ...flags);
  const waiting = async () =>
    (await client.call("queues.list", {})).queues[0].submissions.filter(({ status }) => status === "queued");
  await expect.poll(async () => (await waiting()).length).toBe(tasks.length);

  const submissions = await waiting();
  for (const { id } of tasks.toReversed()) {
    await client.call("submissions.bump", { submissionId: submissions.find(({ taskId }) => taskId === id).id });
  }
  await client.call("queues.resume", key);
  return run;
}

/** A gate that notes each run, as the `.txt` files that it saw, and then does `verdict`. */
export function countedGate(verdict) {
  return `echo $(ls | grep '.txt$' | sed 's/.txt//') >> "$SCRATCH/runs"\n${verdict}\n`;
}

export function gateRuns(machine) {
  return existsSync(machine.path("runs")) ? machine.read(machine.path("runs")).split("\n").slice(0, -1) : [];
}
