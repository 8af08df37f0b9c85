import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { expect, test } from "vitest";
import { MusterClient } from "../../src/client/index.ts";
import { isFullRun } from "../support/full-run.ts";
import { machineWith, program } from "../support/machine.ts";
import { inTerminal } from "../support/terminal.ts";

async function runningMachine() {
  const machine = machineWith();
  await machine.json("up", "--port", "0");
  const put = async (contents, ...flags) =>
    (await machine.json("artifacts", "put", machine.write(machine.path("source"), contents), ...flags)).id;
  return { machine, put };
}

test("a file comes back whole, and replaces another only when asked to", async () => {
  const { machine, put } = await runningMachine();
  const bytes = randomBytes(3_000_000);
  const id = await put(bytes, "--name", "shot.png", "--sensitivity", "secret");
  const copy = machine.write("copy.png", "mine");

  expect((await machine.muster("artifacts")).stdout).toBe(`${id}  2.86 MB  image  secret  user  shot.png\n`);
  expect(await machine.muster("artifacts", "get", id, "-o", copy)).toMatchObject({ code: 2 });
  expect(machine.read(copy)).toBe("mine");

  await machine.json("artifacts", "get", id, "-o", copy, "--force");
  const piped = execFileSync(process.execPath, [program, "artifacts", "get", id], { env: machine.env, maxBuffer: 4e6 });

  expect([readFileSync(copy).equals(bytes), piped.equals(bytes)]).toEqual([true, true]);
  expect(statSync(copy).mode & 0o777).toBe(0o600);
  for (const args of [["put", "missing"], ["put", "."], ["get"], ["get", "art-000000000000"], ["link", id]]) {
    expect((await machine.muster("artifacts", ...args)).code, args.join(" ")).toBe(2);
  }
});

test("a stored name is never a path, and damaged content is never saved", async () => {
  const { machine, put } = await runningMachine();
  const id = await put("text", "--name", "../../.profile");
  machine.write("out/kept");

  expect(await machine.json("artifacts", "get", id, "-o", "out")).toMatchObject({ file: "out/profile" });

  const database = new Sqlite(
    join(
      machine.home,
      readdirSync(machine.home).find((file) => file.endsWith(".db")),
    ),
  );
  database.prepare('update "contentChunks" set "bytes" = ?').run(Buffer.from("tixt"));
  database.close();
  const damaged = await machine.muster("artifacts", "get", id, "-o", "out/again");

  expect(damaged).toMatchObject({ code: 1, stderr: expect.stringContaining("does not match its SHA-256") });
  expect(readdirSync(join(machine.repository, "out")).sort()).toEqual(["kept", "profile"]);
});

test("a terminal gets neither binary nor control characters", async () => {
  const { machine, put } = await runningMachine();

  const binary = inTerminal(machine, ["artifacts", "get", await put(Buffer.from("marker\xff", "latin1"))]);
  const text = inTerminal(machine, ["artifacts", "get", await put("before\x1b]0;title\x07after\n")]);
  await Promise.all([binary.exitsWith(2), binary.shows("is not text"), text.exitsWith(0), text.shows(/before.*after/)]);

  expect(binary.raw()).not.toContain("marker");
  expect(text.raw()).not.toContain("\x1b]");
});

test.runIf(isFullRun)("files are attached to mail, and linked to a task", async () => {
  const { machine, put } = await runningMachine();
  await new MusterClient(machine.service("relay")).call("agents.create", { name: "ann" });
  const files = [
    "--attach",
    machine.write(machine.path("a.md"), "spec"),
    "--attach",
    machine.write(machine.path("b.log")),
  ];

  const { id } = await machine.json("send", "ann", ...files, "See these");
  await machine.runPlan([{ id: "build", run: "true" }]);
  await machine.json("artifacts", "link", await put("log"), "--task", "build", "--role", "log");

  expect((await machine.muster("message", id)).stdout).toMatch(/art-\w+ a\.md \(4 B\)\n.*art-\w+ b\.log \(0 B\)/);
  expect((await machine.json("artifacts", "--message", id)).artifacts).toHaveLength(2);
  expect((await machine.json("artifacts", "--task", "build")).artifacts).toMatchObject([{ roles: ["log"] }]);
});
