import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { installAgents } from "../support/agents.ts";
import { attach } from "../support/attached.ts";
import { isFullRun } from "../support/full-run.ts";
import { eventually, isAlive, machineWith, statuses } from "../support/machine.ts";

const task = { id: "docs", drive: "claim", prompt: "Write the docs" };

test("a frozen holder loses its task, a successor lands on its work, and once thawed it can land nothing", async () => {
  const machine = machineWith({ "muster.yaml": "gate: sh check.sh\nsetup: echo set > up.txt\n" });
  machine.write(join(machine.home, "config.yaml"), { limits: { lease: "6s" } });
  const run = machine.startPlan([task], "--wait");
  await eventually(() => machine.task("docs"));
  const ann = await attach(machine, { args: ["--name", "ann"] });
  const bob = await attach(machine, { args: ["--name", "bob"] });
  await bob.name();

  const lost = await ann.call("relay_task", { action: "claim" });
  machine.write(join(lost.path, "first.md"), "by ann\n");
  expect(machine.read(join(lost.path, "up.txt"))).toBe("set\n");
  process.kill(ann.pid, "SIGSTOP");
  onTestFinished(() => void (isAlive(ann.pid) && process.kill(ann.pid, "SIGCONT")));
  await eventually(async () => (await machine.task("docs")).status === "pending");

  const lease = await bob.call("relay_task", { action: "claim", id: "docs" });
  expect(machine.read(join(lease.path, "first.md"))).toBe("by ann\n");
  machine.write(join(lease.path, "second.md"), "by bob\n");

  process.kill(ann.pid, "SIGCONT");
  mkdirSync(lost.path, { recursive: true });
  machine.write(join(lost.path, "late.md"), "too late\n");
  const [late] = await Promise.all([
    ann.attempt("relay_task", { action: "finish", id: lost.id, note: "Late" }),
    bob.call("relay_task", { action: "finish", id: lease.id, note: "Write the docs" }),
  ]);

  expect(late).toMatchObject({ isError: true, first: expect.stringContaining("You no longer hold") });
  expect(statuses(await run.done)).toEqual({ docs: "landed" });
  expect(machine.subjects()).toEqual(["Write the docs", "Start"]);
  expect(machine.git("ls-files", "*.md", "*.txt").split("\n")).toEqual(["first.md", "second.md"]);
  expect((await machine.muster("tasks", "history", "docs")).stdout).toMatch(/@1 +expired +ann.*\n.*@2 +finished +bob/);
});

test.runIf(isFullRun)(
  "a spawned agent keeps its own work, does a claimed task in its own folder, and gets that back",
  async () => {
    const machine = machineWith();
    const model = (await installAgents(machine, ["claude"])).of("worker");
    const run = machine.startPlan([task], "--wait");
    const { id: planId } = await eventually(
      async () => (await machine.task("docs")) && (await machine.client().call("plans.list", {})).plans[0],
    );
    await machine.json("spawn", "--provider=claude", "--label=worker", "Claim tasks");
    const act = (action, generation?) =>
      model.mcp("relay_task", { action, id: `${planId}/docs${generation ? `@${generation}` : ""}` });

    await model.create("own.txt", "mine\n");
    expect(await act("claim")).toContain("work of your own");
    expect(await model.shell("cat own.txt && rm own.txt")).toContain("mine");

    expect(await act("claim")).toContain("Write the docs");
    await model.create("first.md", "first\n");
    await act("release", 2);
    expect(await model.shell("ls; git status --short")).not.toContain("first.md");

    expect(await act("claim")).toContain("already on your branch");
    await model.shell("cp first.md second.md");
    await model.finish("Write the docs");

    expect(statuses(await run.done)).toEqual({ docs: "landed" });
    expect(machine.read("second.md")).toBe("first\n");
    await eventually(() => machine.git("rev-parse", "agent/worker") === machine.git("rev-parse", "main"));

    const folder = /^worktree (.*worker.*)$/m.exec(machine.git("worktree", "list", "--porcelain"))[1];
    await machine.json("gc");
    expect(existsSync(join(folder, "second.md"))).toBe(true);

    machine.startPlan([{ ...task, id: "more" }], "--detach");
    await eventually(() => machine.task("more"));
    await machine.json("send", "worker", "There is more");
    await model.mcp("relay_task", { action: "claim" });
    await model.create("third.md", "third\n");
    expect((await machine.muster("tasks")).stdout).toMatch(/more@1 +held +worker/);
    await machine.json("stop", "worker");

    const history = () => machine.client().call("leases.history", { id: "more" });
    const savedRef = await eventually(async () => (await history()).leases[0].savedRef);
    expect(machine.git("show", `${savedRef}:third.md`)).toBe("third");
    expect((await machine.muster("tasks", "revoke", "more", "-m", "Mine")).stderr).toContain("Nobody holds");
  },
);
