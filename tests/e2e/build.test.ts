import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { isFullRun } from "../support/full-run.ts";
import { bareMachine } from "../support/machine.ts";

const root = resolve(import.meta.dirname, "../..");

function build(machine, cwd) {
  const args = [`${root}/scripts/build.js`, "--log-level=warn", `--out-dir=${machine.path("dist")}`];
  return spawnSync(process.execPath, args, { cwd, env: machine.env, encoding: "utf8" });
}

test.runIf(isFullRun)("the build that `npm start` runs prints nothing when all is well", () => {
  const machine = bareMachine();

  expect(build(machine, root)).toMatchObject({ status: 0, stdout: "", stderr: "" });
  expect(existsSync(machine.path("dist/muster.js"))).toBe(true);
});

test("the build still fails on an error, and says where it is", () => {
  const machine = bareMachine();
  machine.write("src/index.ts", "export const = 1;");

  expect(build(machine, machine.repository)).toMatchObject({ status: 1, stderr: expect.stringContaining("index.ts") });
});
