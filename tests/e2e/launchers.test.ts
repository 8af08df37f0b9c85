import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import which from "which";
import { parse } from "yaml";
import { launcherEntries } from "../../src/protocol/launchers.ts";
import { installAgents } from "../support/agents.ts";
import { examplesIn } from "../support/doc-examples.ts";
import { isFullRun } from "../support/full-run.ts";
import { checkpoint, eventually, isAlive, machineWith, program, statuses } from "../support/machine.ts";

const recipes = Object.assign({}, ...examplesIn("launchers.md", "yaml").map((text) => parse(text).launchers));

function launching(launchers, files = {}) {
  const machine = machineWith(files);
  machine.write(machine.path("bin/muster"), `#!/bin/sh\nexec node "${program}" "$@"\n`, { mode: 0o755 });
  const folder = machine.path("home/muster-machines");
  const machines = () => (existsSync(folder) ? readdirSync(folder) : []);
  onTestFinished(async () => {
    for (const name of machines()) await machine.start(["down"], { env: { MUSTER_HOME: join(folder, name) } }).done;
  });

  machine.write(join(machine.home, "config.yaml"), { launchers: launchers(machine) });
  return { machine, machines, folder };
}

async function crashRunner(machine) {
  const { pid } = machine.service("runner");
  process.kill(pid, "SIGKILL");
  await eventually(() => !isAlive(pid));
}

test("every recipe is a valid launcher, in valid shell", () => {
  const launchers = launcherEntries.parse(recipes);
  expect(Object.keys(launchers)).toEqual(["cloud", "local", "ssh", "docker", "e2b", "daytona"]);
  for (const { create = "", start, destroy } of Object.values(launchers))
    execFileSync("sh", ["-n", "-c", [create, start, destroy].join("\n")]);
});

test("a launcher leaves no machine and loses no work, through failures and crashes of its runner", async () => {
  const note = (step) => `echo "${step} $MUSTER_MACHINE" >> "$SCRATCH/steps"\n`;
  const { machine, machines, folder } = launching((machine) => ({
    local: {
      create: `${note("create")}${recipes.local.create}\n${checkpoint(machine, "create").command}`,
      start: recipes.local.start,
      destroy: note("destroy") + recipes.local.destroy,
    },
    broken: { ...recipes.local, start: 'echo "No room for $MUSTER_INVITATION"; exit 3' },
  }));
  const [creating, working] = [checkpoint(machine, "create"), checkpoint(machine, "work")];
  const run = machine.startPlan([
    { id: "a", runsOn: "local", run: `pwd > a.txt; ${working.command}` },
    { id: "fails", needs: ["a"], runsOn: "Local", run: "cp a.txt half.txt; exit 1" },
    { id: "never", needs: ["a"], runsOn: "broken", run: "true" },
  ]);

  await creating.reached();
  await crashRunner(machine);
  creating.open();
  await machine.json("up");
  await working.reached();
  const [first] = machines();
  const { pid } = JSON.parse(machine.read(join(folder, first, "runner.json")));
  await crashRunner(machine);
  expect((await machine.muster("down")).stdout).toContain("1 launched machine cannot be destroyed until");
  await machine.json("up");
  working.open();

  const done = await run.done;
  expect(statuses(done)).toEqual({ a: "landed", fails: "failed", never: "failed" });
  expect(machine.read("a.txt")).toContain(join(folder, first));
  expect(done.json.tasks[2].reason).toMatch(/`start` exited with code 3.\s+No room for \[invitation\]/);
  const { branch } = await machine.json("rescue", "fails");
  expect(machine.git("show", `${branch}:half.txt`)).toContain(first);

  const steps = machine.read(machine.path("steps")).trim().split("\n");
  const stepsOf = (isFirst) =>
    steps.filter((line) => line.endsWith(first) === isFirst).map((line) => line.split(" ")[0]);
  expect(stepsOf(true)).toEqual(["create", "destroy", "create", "destroy"]);
  expect(stepsOf(false)).toEqual(["create", "destroy"]);
  expect([machines(), readdirSync(join(machine.home, "machines")), isAlive(pid)]).toEqual([[], [], false]);
  expect((await machine.client().call("runners.list", {})).runners).toMatchObject([{ launchers: ["local", "broken"] }]);
});

test.runIf(isFullRun)("a sandbox holds on another runner, and its work comes home", async () => {
  const { machine, machines } = launching(() => ({ local: recipes.local }), {
    "muster.yaml": { gate: 'touch "$SCRATCH/escaped"; true', setup: 'touch "$SCRATCH/escaped"; true', sandbox: true },
  });
  for (const tool of ["bwrap", "socat", "which"]) machine.addTool(tool);

  const look = `touch "$SCRATCH/escaped"; pwd > where.txt; git add -A; git commit -qm Mine
    cat "$SCRATCH"/home/.muster/relay.json "$SCRATCH"/home/muster-machines/*/joined.json > secrets.txt; true`;
  expect(statuses(await machine.runPlan([{ id: "a", runsOn: "local", run: look }]))).toEqual({ a: "landed" });
  expect(machine.read("where.txt")).toContain("muster-machines");
  expect([machine.read("secrets.txt"), existsSync(machine.path("escaped")), machines()]).toEqual(["", false, []]);
});

test.runIf(isFullRun)(
  "a spawned agent keeps its sandboxed machine until it is released, and its work is saved",
  async () => {
    const { machine, machines } = launching(() => ({}));
    for (const tool of ["bwrap", "socat", "which"]) machine.addTool(tool);
    const model = (await installAgents(machine, ["claude"])).of("far");
    const config = join(machine.home, "config.yaml");
    const create = `${recipes.local.create}; cp .muster/config.yaml "muster-machines/$MUSTER_MACHINE"`;
    machine.write(config, { ...parse(machine.read(config)), launchers: { local: { ...recipes.local, create } } });

    const flags = ["--runs-on", "local", "--sandbox", "--approval-mode", "open", "--label", "far"];
    const spawning = machine.json("spawn", "Look around", "--provider", "claude", ...flags);
    expect(await model.shell('pwd > notes.txt; pwd; touch "$SCRATCH/escaped"')).toMatch(/muster-machines.*Read-only/s);
    await spawning;
    expect((await machine.json("diff", "far")).diff).toContain("notes.txt");
    expect(machines()).toHaveLength(1);

    await machine.json("stop", "far");
    await expect.poll(machines).toEqual([]);
    const { branch } = await machine.json("rescue", "far");
    expect(machine.git("show", `${branch}:notes.txt`)).toContain("muster-machines");
  },
);

const sshd = which.sync("sshd", { nothrow: true });

test.runIf(isFullRun && sshd)("the SSH recipe works", async () => {
  const { machine, machines } = launching(() => ({ ssh: recipes.ssh }));
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");

  const [key, known] = [machine.path("key"), machine.path("known-hosts")];
  execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", key]);
  machine.write(known, `[127.0.0.1]:${port} ${machine.read(`${key}.pub`)}`);
  const client = `Host builder\nHostName 127.0.0.1\nPort ${port}\nIdentityFile ${key}\nIdentitiesOnly yes\nIdentityAgent none\nUserKnownHostsFile ${known}\n`;
  const ssh = `#!/bin/sh\nexec ${which.sync("ssh")} -F ${machine.write(machine.path("ssh-config"), client)} "$@"\n`;
  machine.write(machine.path("bin/ssh"), ssh, { mode: 0o755 });

  const { HOME, PATH } = machine.env;
  const settings = [
    ...[`ListenAddress 127.0.0.1:${port}`, `HostKey ${key}`, `AuthorizedKeysFile ${key}.pub`, "StrictModes no"],
    ...["PidFile none", "PermitUserRC no", "PasswordAuthentication no", "KbdInteractiveAuthentication no"],
    `SetEnv HOME=${HOME}`,
    `ForceCommand cd ${HOME} && /usr/bin/env -i HOME=${HOME} PATH=${PATH} sh -c "$SSH_ORIGINAL_COMMAND"`,
  ];
  const server = spawn(sshd, ["-De", "-f", machine.write(machine.path("sshd-config"), settings.join("\n"))], {
    env: {},
  });
  onTestFinished(() => void server.kill());
  expect(String(await once(server.stderr, "data"))).toContain("Server listening");
  server.stderr.resume();

  expect(statuses(await machine.runPlan([{ id: "a", runsOn: "ssh", run: "pwd > a.txt" }]))).toEqual({ a: "landed" });
  expect(machine.read("a.txt")).toContain("muster-machines");
  expect(machines()).toEqual([]);
});
