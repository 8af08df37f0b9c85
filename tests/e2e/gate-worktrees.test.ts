import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { inFullRun, isFullRun } from "../support/full-run.ts";
import { checkpoint, isAlive, machineWith, statuses } from "../support/machine.ts";

const inGate = 'case "$MUSTER_WORKSPACE_ID" in gate-*)';
const install = `${inGate} echo >> "$SCRATCH/setups";; esac; mkdir -p node_modules/dep; echo dep > node_modules/dep/index`;

/** Its `npm` stands in for the installer, and counts its runs in gate worktrees. */
function machineThatInstalls(config, files = {}) {
  const machine = machineWith({
    "muster.yaml": { setup: "npm ci", ...config },
    ".gitignore": "node_modules\nout\n",
    "package.json": "{}",
    "tracked.txt": "same\n",
    ...files,
  });
  machine.write(machine.path("bin/npm"), `#!/bin/sh\n${install}\n`, { mode: 0o755 });
  return machine;
}

/** Lands the commands one after another. Returns how many times setup ran for the gate, the first check included. */
async function countSetups(machine, ...commands) {
  const tasks = commands.map((run, index) => ({ id: `t${index}`, run, needs: index ? [`t${index - 1}`] : [] }));
  expect(Object.values(statuses(await machine.runPlan(tasks)))).toEqual(tasks.map(() => "landed"));
  return machine.read(machine.path("setups")).length;
}

test("setup runs again only when a manifest changes, and what a gate adds or edits is undone", async () => {
  const gate = `set -e
    for path in out stray node_modules/.cache node_modules/dep/extra; do test ! -e $path; done
    grep same tracked.txt
    mkdir out node_modules/.cache; touch out/a stray node_modules/.cache/a node_modules/dep/extra
    git add stray; git update-index --skip-worktree tracked.txt; echo edit > tracked.txt`;
  const machine = machineThatInstalls({ gate });

  expect(await countSetups(machine, "touch a", "echo {} > package-lock.json", "touch b")).toBe(2);
});

test.runIf(isFullRun).each([
  ["edits a dependency and hides it", "cp -p $f out; echo bad > $f; touch -r out $f"],
  ["deletes a dependency", "rm $f"],
  ["cuts the worktree off from git", "rm .git"],
])("setup runs again after a gate that %s", async (_, harm) => {
  const machine = machineThatInstalls({ gate: `f=node_modules/dep/index; grep dep $f && git status && { ${harm}; }` });
  expect(await countSetups(machine, "touch a")).toBe(2);
});

test.each([
  ["is not a known installer", { setup: "npm ci && cp tracked.txt out" }, {}],
  ...inFullRun(["runs a package's own script", {}, { "package.json": { scripts: { postinstall: "tsc" } } }]),
])("a setup that %s runs for every candidate", async (_, config, files) => {
  expect(await countSetups(machineThatInstalls({ gate: "true", ...config }, files), "touch a")).toBe(2);
});

test.runIf(isFullRun)("setupInputs names the files that setup reads", async () => {
  const config = {
    setup: "npm ci && cp schema/v out",
    gate: 'test "$(cat out)" = "$(cat schema/v)"',
    setupInputs: "schema",
  };
  const machine = machineThatInstalls(config, { "schema/v": "1" });
  expect(await countSetups(machine, "touch a", "echo 2 > schema/v")).toBe(2);
});

test("a killed runner's gate worktree is torn down by the next, and none outlasts `down`", async () => {
  const teardown = `${inGate} echo >> "$SCRATCH/teardowns";; esac`;
  const machine = machineThatInstalls({ teardown });
  const gate = checkpoint(machine, "gate");
  const command = `[ ! -e out ] && { [ ! -e a ] || { touch out; ${gate.command}; }; }`;
  const run = machine.startPlan([{ id: "a", run: "touch a" }], "--gate", command, "--wait");

  await gate.reached();
  const { pid } = machine.service("runner");
  process.kill(pid, "SIGKILL");
  await expect.poll(() => isAlive(pid)).toBe(false);
  await machine.json("up");
  gate.open();
  expect(statuses(await run.done)).toEqual({ a: "landed" });

  await machine.muster("down");
  expect(machine.read(machine.path("teardowns"))).toBe(machine.read(machine.path("setups")));
  expect(machine.git("worktree", "list").split("\n")).toHaveLength(1);
  expect(readdirSync(`${machine.home}/gates`)).toEqual([]);
});
