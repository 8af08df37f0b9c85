import { statSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { installAgents } from "../support/agents.ts";
import { isFullRun } from "../support/full-run.ts";
import { joinRunner, otherMachine } from "../support/joined-runner.ts";
import { isAlive, machineWith, statuses } from "../support/machine.ts";

it("joins a machine with one command, which restarts with its key until it is removed", async () => {
  const machine = machineWith();
  const other = otherMachine(machine);
  other.write(join(other.home, "config.yaml"), { slots: 3, labels: ["Big"] });
  await installAgents(other, ["claude"]);
  const listed = async () => (await machine.client().call("runners.list", {})).runners.find(({ joined }) => joined);

  const { command } = await machine.json("runner", "invite", "--label", "gpu");
  const joining = command.split(" ").slice(1);
  expect((await other.muster(...joining, "--name", "box")).stdout).toContain("as box");
  expect(statSync(join(other.home, "joined.json")).mode & 0o777).toBe(0o600);
  expect((await machine.muster("runners")).stdout).toMatch(/box +online +0\/3 .* claude +gpu,big,/);
  const plan = machine.write(machine.path("plan.yaml"), { tasks: [{ id: "a", provider: "claude", prompt: "Go" }] });
  expect(await machine.json("validate", plan)).toMatchObject({ valid: true });

  await other.muster("down");
  expect((await other.muster(...joining)).stderr).toContain("it has been used");
  expect(await other.json("up")).toMatchObject({ started: ["runner"] });
  expect(await listed()).toMatchObject({ name: "box", online: true });

  await machine.json("runners", "remove", "box");
  await expect.poll(() => isAlive(other.service("runner").pid)).toBe(false);
  expect(await listed()).toBeUndefined();
  expect((await other.muster("up")).stderr).toContain("no longer accepts the runner box");
});

it.runIf(isFullRun)(
  "lands the work of a provider that only another runner has, through a home that is drained",
  async () => {
    const machine = machineWith();
    const other = otherMachine(machine);
    const models = await installAgents(other, ["claude"]);
    await joinRunner(machine, { other, labels: ["gpu"] });
    expect((await machine.muster("targets")).stdout).toMatch(/second: 16 of 16 slots free gpu.*\n +claude/);

    const refused = await machine.muster("spawn", "Go", "--runs-on", "tpu");
    expect(refused.stderr).toContain("second lacks the label tpu");

    const homeId = machine.read(join(machine.home, "runner-id")).trim();
    expect((await machine.muster("runners", "drain", homeId)).stdout).toContain("is given no new work");
    const run = machine.startPlan([
      { id: "a", provider: "auto", prompt: "Write a" },
      { id: "b", run: "pwd > b.txt" },
    ]);
    await models.of("a").shell("pwd > a.txt");
    await models.of("a").finish("Write a");

    expect(statuses(await run.done)).toEqual({ a: "landed", b: "landed" });
    for (const file of ["a.txt", "b.txt"]) expect(machine.read(file)).toContain(other.home);
  },
);
