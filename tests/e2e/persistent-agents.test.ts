import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { installAgents } from "../support/agents.ts";
import { machineWith, statuses } from "../support/machine.ts";

async function landFirstWork(beforeItLands = async (_machine, _model) => {}) {
  const machine = machineWith();
  const model = (await installAgents(machine, ["claude"])).of("a");
  const run = machine.startPlan([{ id: "a", prompt: "Write a", lifecycle: "persistent" }]);
  await model.create("a.txt", "one\n");
  machine.commit({ "mine.txt": "the person's\n" });
  await model.ready("Write a");
  await beforeItLands(machine, model);
  await model.say("Done.");

  expect(statuses(await run.done)).toEqual({ a: "landed" });
  return { machine, model };
}

test("a persistent agent stays on the new target, lands more work when asked, and goes when it is cancelled", async () => {
  const { machine, model } = await landFirstWork();
  expect(machine.git("rev-parse", "agent/a")).toBe(machine.git("rev-parse", "main"));

  await machine.json("send", "a", "Now change it");
  expect(await model.shell("cat mine.txt && echo two > a.txt")).toContain("the person's");
  await model.finish("Change a");
  expect(statuses(await machine.muster("wait", "--json"))).toEqual({ a: "landed", "a-2": "landed" });
  expect(machine.subjects()).toEqual(["Change a", "Write a", "The person's commit", "Start"]);

  await machine.json("cancel", "a");
  await expect.poll(() => readdirSync(`${machine.home}/environments`)).toEqual([]);
  expect((await machine.json("agents")).agents).toEqual([]);
  expect(machine.git("branch", "--format=%(refname:short)")).toBe("main");
});

test("a workspace with newer work in it is not recycled", async () => {
  const { machine, model } = await landFirstWork((_machine, busy) => busy.create("later.txt", "not handed in\n"));

  await machine.json("send", "a", "What do you have?");
  expect(await model.shell("cat later.txt; ls")).toMatch(/not handed in(?![\s\S]*mine\.txt)/);
});
