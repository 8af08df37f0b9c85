import { once } from "node:events";
import { mkdirSync, rmSync, statSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import Sqlite from "better-sqlite3";
import { expect, onTestFinished, test } from "vitest";
import { installAgents } from "../support/agents.ts";
import { isFullRun } from "../support/full-run.ts";
import { bareMachine, isAlive, machineWith, statuses } from "../support/machine.ts";

test("up starts only what is not running, and a restart keeps the port and the token", async () => {
  const machine = bareMachine();
  const first = await machine.json("up", "--port", "0");
  const relay = machine.service("relay");
  expect(first).toEqual({ url: relay.url, started: ["relay", "runner"] });
  expect(statSync(`${machine.home}/relay.json`).mode & 0o777).toBe(0o600);
  expect(
    (await fetch(`${relay.url}/api/runners`, { headers: { authorization: `Bearer ${relay.token}` } })).status,
  ).toBe(200);
  expect((await machine.json("up")).started).toEqual([]);

  const pids = [relay.pid, machine.service("runner").pid];
  await machine.json("down");
  expect(pids.filter(isAlive)).toEqual([]);
  expect((await machine.muster("projects")).stderr).toContain("The relay is not running.\nStart it with `muster up`.");

  await machine.json("up");
  expect(machine.service("relay")).toMatchObject({ url: relay.url, token: relay.token });
});

test.runIf(isFullRun)("status gives up on a paused relay after a short silence", async () => {
  const machine = bareMachine();
  await machine.json("up");
  const { pid } = machine.service("relay");

  process.kill(pid, "SIGSTOP");
  const { code, stderr } = await machine.muster("status").finally(() => process.kill(pid, "SIGCONT"));

  expect(stderr).toMatch(/it said nothing for 10 s.\nTry again, or restart it/);
  expect(code).toBe(1);
});

test("several `up` at once start one relay and one runner", async () => {
  const machine = bareMachine();
  const results = await Promise.all([1, 2, 3].map(() => machine.json("up")));
  expect(results.flatMap(({ started }) => started)).toEqual(["relay", "runner"]);
});

test("a second relay on the same SQLite file refuses to start, from any home", async () => {
  const machine = bareMachine();
  await machine.json("up");
  const before = machine.service("relay");
  mkdirSync(machine.path("other"));
  symlinkSync(`${machine.home}/muster.db`, machine.path("other/muster.db"));

  for (const home of [machine.home, machine.path("other")]) {
    const { code, stderr } = await machine.start(["serve", "--port", "0"], { env: { MUSTER_HOME: home } }).done;
    expect(stderr).toContain("Another relay is already using");
    expect(code).toBe(1);
  }
  expect((await machine.muster("runner")).stderr).toContain("Another runner is already working");
  expect(machine.service("relay")).toEqual(before);
});

test.runIf(isFullRun)("serve and runner work in the foreground, and stop cleanly", async () => {
  const machine = machineWith();
  const serve = machine.start(["serve", "--port", "0"]);
  await expect.poll(() => serve.stdout).toContain("The relay is at");
  const runner = machine.start(["runner"]);
  await expect.poll(() => runner.stdout).toContain("The runner is ready");

  expect(statuses(await machine.runPlan([{ id: "a", run: "touch a" }]))).toEqual({ a: "landed" });
  expect(machine.service("relay").pid).toBe(serve.child.pid);
  for (const service of [runner, serve]) {
    service.child.kill("SIGINT");
    expect((await service.done).code).toBe(0);
  }
});

test("up says why the relay cannot start", async () => {
  const machine = bareMachine();
  const squatter = createServer().listen(0, "127.0.0.1");
  onTestFinished(() => squatter.close());
  await once(squatter, "listening");
  const { port } = squatter.address();
  expect((await machine.muster("up", "--port", `${port}`)).stderr).toContain(`Port ${port} is in use`);

  const database = new Sqlite(`${machine.home}/muster.db`);
  database.exec('insert into "migrations" values (9999)');
  database.close();
  const { code, stderr } = await machine.muster("up");
  expect(stderr).toMatch(/schema 9999, written by a newer Muster.*\nUpgrade Muster/);
  expect(code).toBe(1);
});

test("down leaves alone a process that has only reused the relay's id", async () => {
  const machine = bareMachine();
  const bystander = machine.start(["serve", "--port", "0"], { env: { MUSTER_HOME: machine.path("other") } });
  await expect.poll(() => bystander.stdout).toContain("The relay is at");
  machine.write(`${machine.home}/relay.json`, {
    url: "http://127.0.0.1:1",
    token: "t",
    pid: bystander.child.pid,
    startTime: "earlier",
  });

  expect((await machine.json("down")).stopped).toEqual([]);
  expect(isAlive(bystander.child.pid)).toBe(true);
});

test("doctor names what is missing, and passes once it is there", async () => {
  const machine = machineWith({ "muster.yaml": "" });
  const ill = await machine.muster("doctor");
  expect(ill.code).toBe(1);
  expect(ill.stdout).toMatch(
    /✗ repository +There is no gate[\s\S]*✗ claude +.*npm install -g @anthropic-ai\/claude-code/,
  );

  machine.write("muster.yaml", "gate: sh check.sh\n");
  await installAgents(machine);
  const { ok, checks } = await machine.json("doctor");
  expect(ok).toBe(true);
  expect(checks).toContainEqual({ name: "claude", status: "ok", detail: expect.stringMatching(/^\d+\.\d+/) });
  expect(checks).toContainEqual({ name: "codex", status: "note", detail: expect.stringContaining("codex login") });
});

test("doctor notes a provider whose version was not tested, and fails for a git that is too old", async () => {
  const machine = machineWith();
  rmSync(machine.path("bin/git"));
  const versions = { git: "git version 2.37.1", claude: "2.1.40 (Claude Code)", gemini: "10.0.0" };
  for (const [name, words] of Object.entries(versions))
    machine.write(machine.path("bin", name), `#!/bin/sh\necho "${words}"\n`, { mode: 0o755 });

  const { code, stdout } = await machine.muster("doctor");
  expect(stdout).toMatch(/✗ git +Muster needs git 2.38 or later, and this is git version 2.37.1/);
  expect(stdout).toMatch(/! claude +2.1.40 .*tested with the later 2.*npm install -g @anthropic-ai\/claude-code@2/);
  expect(stdout).toMatch(/! gemini +10.0.0.*tested with only 0/);
  expect(code).toBe(1);
  expect((await machine.muster("runner", "join", "URL", "INVITATION")).stderr).toContain(
    "Muster needs git 2.38 or later",
  );
});
