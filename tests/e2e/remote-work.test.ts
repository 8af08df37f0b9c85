import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync, utimesSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { installAgents, pointAgentsAt } from "../support/agents.ts";
import { isFullRun } from "../support/full-run.ts";
import { joinRunner, otherMachine } from "../support/joined-runner.ts";
import { checkpoint, eventually, machineWith, processesOf, statuses } from "../support/machine.ts";
import { addRemote } from "../support/remote.ts";

const far = { runsOn: "second" };

async function activity(machine) {
  return (await machine.muster("activity")).stdout;
}

function inMirror(other, ...args) {
  const [id] = readdirSync(join(other.home, "mirrors")).filter((name) => !name.endsWith(".json"));
  const [name] = readdirSync(join(other.home, "mirrors", id));
  return other.git("-C", join(other.home, "mirrors", id, name), ...args);
}

it("works on a repository with no remote: from one commit, deep enough to merge, and with nothing left behind", async () => {
  const machine = machineWith({ ".gitignore": ".env\n", ".worktreeinclude": ".env\n" });
  machine.git("switch", "--quiet", "--create", "old");
  machine.commit({ "old.txt": "old\n" }, "Old work");
  machine.git("switch", "--quiet", "main");
  for (const number of [1, 2]) machine.commit({ "count.txt": `${number}\n` }, `Count ${number}`);
  machine.write("draft.txt", "not committed\n");
  machine.write(".env", "KEY=secret\n");
  machine.write(join(machine.home, "config.yaml"), { limits: { bundle: "100KB" } });
  machine.write(machine.path("large"), randomBytes(200_000));
  const other = otherMachine(machine);
  other.write(other.path("home/.gitconfig"), "");
  await joinRunner(machine, { other });

  machine.env.PLANS_KEY = "stays at home";
  const look = 'test ! -e draft.txt && test ! -e .env && test -z "$PLANS_KEY"';
  const run = await machine.runPlan([
    { id: "a", ...far, run: `${look} && git log --format=%s > a.txt && git add . && git commit -qm "By a"` },
    { id: "b", needs: ["a"], runsOn: "home", run: "cp a.txt b.txt" },
    {
      id: "c",
      needs: ["b"],
      ...far,
      resumeWorkspace: { branch: "old", mode: "new" },
      run: "git merge main && cat old.txt b.txt > c.txt",
    },
    { id: "fails", needs: ["c"], ...far, run: "echo half > half.txt; exit 1" },
    { id: "large", needs: ["c"], ...far, run: 'cp "$SCRATCH/large" .' },
  ]);
  expect(statuses(run)).toEqual({ a: "landed", b: "landed", c: "landed", fails: "failed", large: "failed" });
  expect(machine.read("c.txt")).toBe("old\nCount 2\n");
  expect(await activity(machine)).toContain(
    "without the uncommitted changes to draft.txt, and the files of .worktreeinclude (.env)",
  );

  expect(await machine.task("large")).toMatchObject({
    reason: expect.stringContaining("raise limits.bundle"),
    keptBecause: expect.stringContaining(other.home),
  });
  const { branch } = await machine.json("rescue", "fails");
  expect(machine.git("show", `${branch}:half.txt`)).toBe("half");
  expect(readdirSync(join(other.home, "worktrees"))).toEqual([expect.stringMatching(/^large-/)]);
  expect(readdirSync(join(other.home, "transfers"))).toEqual([]);
  expect(inMirror(other, "branch", "--format=%(refname:short)")).toBe("agent/large\nmain");
  inMirror(other, "fsck", "--no-dangling");

  await other.json("down");
  await machine.json("runners", "remove", "second");
  const [kept] = (await machine.json("gc")).kept.filter(({ task }) => task === "large");
  expect(kept).toMatchObject({ kept: "kept folder", detail: expect.stringContaining("On second, which is away") });

  // The cache is looked at last, so its going shows that the mirror has been.
  async function startAfterMonths(start) {
    const cache = other.write(join(other.home, "context-cache/default/file"));
    const mirrors = readdirSync(join(other.home, "mirrors")).map((name) => join(other.home, "mirrors", name));
    for (const path of [dirname(cache), ...mirrors]) utimesSync(path, 0, 0);
    await start();
    await expect.poll(() => existsSync(cache)).toBe(false);
    return readdirSync(join(other.home, "mirrors"));
  }
  expect(await startAfterMonths(() => joinRunner(machine, { other }))).toHaveLength(2);
  await machine.json("gc", "--discard", kept.id);
  expect(readdirSync(join(other.home, "worktrees"))).toEqual([]);
  await other.json("down");
  expect(await startAfterMonths(() => other.json("up"))).toEqual([]);
});

it.runIf(isFullRun)(
  "fetches what the remote has from there, never its credentials, and goes home for what cannot travel",
  async () => {
    const machine = machineWith({ "large.bin": randomBytes(200_000) });
    machine.commit({ "pushed.txt": "pushed\n" }, "Pushed");
    const remote = addRemote(machine);
    machine.git("fetch", "--quiet");
    machine.commit({ "local.txt": "local\n" }, "Not pushed");
    // Only the remote can supply the large file.
    machine.write(join(machine.home, "config.yaml"), { limits: { bundle: "100KB" } });
    const other = await joinRunner(machine);

    expect(statuses(await machine.runPlan([{ id: "a", ...far, run: "git log --format=%s > a.txt" }]))).toEqual({
      a: "landed",
    });
    expect(machine.read("a.txt")).toBe("Not pushed\nPushed\n");
    expect(remote.subjects()).toEqual(["Pushed", "Start"]);

    machine.git("push", "--quiet", "origin", "main");
    const refuser = createServer((_request, response) => response.writeHead(403).end());
    await once(refuser.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => refuser.close().closeAllConnections());
    const address = `127.0.0.1:${refuser.address().port}/repo.git`;
    machine.git("remote", "set-url", "origin", `http://someone:hunter2@${address}`);
    machine.write("muster.yaml", 'gate: \'true\'\nsetup: test "$HOME" = "$SCRATCH/home"\n');
    const failed = await machine.runPlan([{ id: "b", ...far, run: "true" }]);
    expect(failed.json.tasks[0]).toMatchObject({ status: "failed", reason: expect.stringContaining("setup") });
    expect(inMirror(other, "rev-parse", "main")).toBe(machine.git("rev-parse", "main"));
    expect(inMirror(other, "config", "remote.origin.url")).toBe(`http://${address}`);
    expect(readdirSync(join(other.home, "worktrees"))).toEqual([]);
    expect(inMirror(other, "branch", "--format=%(refname:short)")).toBe("main");

    machine.git("config", "filter.lfs.required", "false");
    machine.commit({ ".gitattributes": "*.psd filter=lfs\n" });
    const bound = await machine.runPlan([
      { id: "c", ...far, run: "true" },
      ...["d", "e", "f"].map((id) => ({ id, run: `touch ${id}` })),
    ]);
    expect(statuses(bound)).toEqual({ c: "failed", d: "landed", e: "landed", f: "landed" });
    expect(bound.json.tasks[0].reason).toMatch(/only at the repository's home.*lfs/);
  },
);

function withAgents(machine, models) {
  const other = otherMachine(machine);
  pointAgentsAt(other, models.url);
  return other;
}

async function withAgentsOnBoth(files?) {
  const machine = machineWith(files);
  const models = await installAgents(machine);
  const other = await joinRunner(machine, { other: withAgents(machine, models) });
  return { machine, models, other };
}

it.runIf(isFullRun).each(["claude", "codex"])(
  "%s starts there in the caller's folder, settles a conflict and stays on",
  async (provider) => {
    const { machine, models, other } = await withAgentsOnBoth({
      "api/a.txt": "start\n",
      "MUSTER.md": "Mind the otters.",
    });
    machine.write(".muster/agents/baker.md", "---\ndescription: Bakes\n---\nYou bake sourdough.\n");
    const task = { id: "a", ...far, provider, profile: "baker", lifecycle: "persistent", prompt: "Change a" };
    const plan = machine.write(machine.path("plan.yaml"), { tasks: [task] });
    const run = machine.start(["run", plan, "--json"], { cwd: join(machine.repository, "api") });

    const model = models.of("a");
    expect(await Promise.race([model.sees(), run.done.then(({ stderr }) => stderr)])).toMatch(/sourdough.*otters/);
    expect(await model.shell("echo mine > a.txt; echo top > ../top.txt; pwd")).toMatch(
      new RegExp(`${other.home}/.*/api`),
    );
    expect((await machine.json("diff", "a")).diff).toMatch(/\+mine[\s\S]*\+top/);
    machine.commit({ "api/a.txt": "theirs\n" });
    await model.finish("Change a");

    expect(await model.hears()).toContain("conflicts with it");
    expect(await model.shell("git merge main; cat a.txt")).toContain("theirs");
    await model.shell("echo both > a.txt && git add a.txt && git commit --no-edit");
    await model.finish("Change a");
    expect(statuses(await run.done)).toEqual({ a: "landed" });
    expect(machine.read("api/a.txt")).toBe("both\n");
    expect(inMirror(other, "rev-parse", "agent/a")).toBe(machine.git("rev-parse", "main"));
  },
);

it("moves a lost runner's task home from its checkpoint, then fences that runner and keeps its extra work", async () => {
  const machine = machineWith();
  const models = await installAgents(machine);
  machine.write(join(machine.home, "config.yaml"), { limits: { lostRunner: "1s" } });
  const other = await joinRunner(machine, { other: withAgents(machine, models) });

  const run = machine.startPlan(
    [{ id: "a", ...far, provider: "claude", prompt: "Write it" }],
    "--wait",
    "--approval-mode=open",
  );
  const model = models.of("a");
  await model.shell("echo saved > first.txt");
  await model.say("The otters are counted.");

  const held = checkpoint(machine, "held");
  const afterMove = model.shell(`echo late > extra.txt; ${held.command}`);
  await held.reached();
  const { pid } = other.service("runner");
  process.kill(pid, "SIGSTOP");
  try {
    const request = await eventually(async () => (await machine.requests())[0]);
    expect(request).toMatchObject({ kind: "placement", title: expect.stringContaining("second is offline") });
    expect((await machine.task("a")).doing).toContain("second is offline");
    await machine.client().call("requests.answer", { requestId: request.id, decision: "approved" });

    expect(await afterMove).toContain("Its runner, second, was lost");
    expect(await model.sees()).toMatch(/otters are counted/);
    expect(await model.shell("pwd; cat first.txt; ls extra.txt")).toMatch(
      new RegExp(`${machine.home}[\\s\\S]*saved[\\s\\S]*No such file`),
    );
  } finally {
    process.kill(pid, "SIGCONT");
  }

  const extra = await eventually(() =>
    machine.git("for-each-ref", "--format=%(refname)", "refs/muster/saved/*/extra-*"),
  );
  expect(machine.git("show", `${extra}:extra.txt`)).toBe("late");
  // The runner may still have git at work there, clearing the folder.
  await expect.poll(() => processesOf(other)).toEqual([]);

  await model.finish("Write it");
  expect(statuses(await run.done)).toEqual({ a: "landed" });
  expect(machine.subjects()).toEqual(["Write it", "Start"]);
  expect(machine.git("ls-tree", "--name-only", "main")).toBe("check.sh\nfirst.txt\nmuster.yaml");
  expect((await machine.muster("rescue")).stdout).toMatch(/\ba\b/);
  expect(readdirSync(join(other.home, "worktrees"))).toEqual([]);
});

it.runIf(isFullRun)(
  "mends a failed gate there, is reviewed, lends its branch to a child and is followed up",
  async () => {
    const { machine, models } = await withAgentsOnBoth();
    const run = machine.startPlan([{ id: "a", ...far, provider: "claude", review: "claude", prompt: "Write it" }]);
    const model = models.of("a");
    await model.shell("echo one > a.txt && git add . && git commit -qm One && echo oops > broken");

    await machine.json(
      "spawn",
      "Read it",
      "--label",
      "kid",
      "--provider",
      "claude",
      "--from",
      "agent/a",
      "--runs-on",
      "home",
    );
    expect(await models.of("kid").shell("cat a.txt; ls broken")).toMatch(/one[\s\S]*No such file/);
    await machine.json("stop", "kid");

    async function approve(name) {
      expect(await models.of(name).shell("git diff main...HEAD")).toContain("+one");
      await models.of(name).mcp("relay_workspace_ready", { verdict: "approve" });
      await models.of(name).say("Fine.");
    }
    await model.finish("Write it");
    await approve("a-review");
    expect(await model.hears()).toContain("FAIL: oops");
    await model.shell("rm broken");
    await model.finish("Write it");
    await approve("a-review-2");
    expect(statuses(await run.done)).toMatchObject({ a: "landed" });

    machine.start(["followup", "a", "Louder"]);
    expect(await models.of("a-followup").sees()).toMatch(/FAIL: oops.*Louder/);
  },
);

it.runIf(isFullRun)("lets a lead there spawn an ACP agent beside it, a guest, and a child at home", async () => {
  const machine = machineWith({ "api/a.txt": "start\n" });
  const models = await installAgents(machine, ["claude"]);
  const other = otherMachine(machine);
  pointAgentsAt(other, models.url, ["claude", "opencode"]);
  await joinRunner(machine, { other });
  await machine.json("context", "push", machine.write(machine.path("spec.md"), "THE-SPEC"));

  const plan = machine.write(machine.path("plan.yaml"), {
    tasks: [{ id: "lead", ...far, lead: true, provider: "claude", prompt: "Divide it" }],
  });
  const run = machine.start(["run", plan, "--json", "--approval-mode=open"], { cwd: join(machine.repository, "api") });
  const lead = models.of("lead");
  const spawn = (label, settings) =>
    lead.mcp("relay_spawn_agent", { label, prompt: "Work", lifecycle: "transient", approvalMode: "open", ...settings });
  await lead.shell("echo lead > lead.txt");

  await spawn("docs", { provider: "opencode" });
  await lead.say("Waiting.");
  const docs = models.of("docs");
  expect(await docs.shell('pwd; cat "$MUSTER_CONTEXT/spec.md"; echo docs > docs.md')).toMatch(
    new RegExp(`${other.home}[\\s\\S]*THE-SPEC`),
  );
  await docs.finish("Add the docs");
  expect(await lead.hears()).toMatch(/Result of docs: succeeded.*landed on main/);

  await spawn("near", { provider: "claude", runsOn: "home" });
  await lead.say("Waiting.");
  expect(await models.of("near").shell("pwd; cp docs.md near.md")).toContain(machine.home);
  await models.of("near").finish("Copy the docs");
  expect(await lead.hears()).toContain("Result of near: succeeded");

  await spawn("guest", { provider: "claude", workspaceMode: "inherit" });
  await lead.say("Waiting.");
  expect(await models.of("guest").shell("git ls-files --others")).toContain("lead.txt");
  await models.of("guest").say("I have seen it.");
  expect(await lead.hears()).toContain("I have seen it.");

  await lead.finish("Lead it");
  expect(statuses(await run.done)).toEqual({ lead: "landed", docs: "landed", near: "landed" });
  expect(machine.subjects()).toEqual(["Lead it", "Copy the docs", "Add the docs", "Start"]);
  expect(["worktrees", "context"].flatMap((name) => readdirSync(join(other.home, name)))).toEqual([]);
});

it.runIf(isFullRun)("shows a judge there the tries, and lands its pick", async () => {
  const { machine, models } = await withAgentsOnBoth();
  await joinRunner(machine, {
    name: "third",
    labels: ["second"],
    config: { slots: 1 },
    other: withAgents(machine, models),
  });
  const run = machine.startPlan([
    { id: "x", ...far, prompt: "Name it", bestOf: ["claude", "claude"], judge: "claude" },
  ]);
  for (const agent of ["x-1", "x-2"]) await models.of(agent).hears();
  for (const agent of ["x-1", "x-2"]) {
    await models.of(agent).shell(`echo ${agent} > name`);
    await models.of(agent).finish(`By ${agent}`);
  }

  const judge = models.of("x-judge");
  const diffs = (await judge.hears()).match(/git diff main\.\.\.\w+/g);
  expect(await judge.shell(diffs.join("; "))).toMatch(/\+x-1[\s\S]*\+x-2/);
  await judge.mcp("relay_workspace_ready", { output: '{"pick": "x.2"}' });
  await judge.say("Done.");
  expect(statuses(await run.done)).toMatchObject({ x: "landed" });
  expect(machine.read("name")).toBe("x-2\n");
});

it.runIf(isFullRun)("retries, keeps artifacts and works on a second repository there", async () => {
  const machine = machineWith({ ".gitignore": "out/\n" });
  machine.git("clone", "--quiet", ".", machine.path("api"));
  await joinRunner(machine);

  const run = 'mkdir out; echo log > out/log.txt; touch a; test -e "$SCRATCH/mended"';
  const first = await machine.runPlan([
    { id: "a", ...far, run, artifacts: "out" },
    { id: "b", ...far, needs: ["a"], repository: "../api", run: "echo v2 > schema" },
  ]);
  expect(statuses(first)).toEqual({ a: "failed", b: "cancelled" });
  expect((await machine.muster("artifacts")).stdout).toContain("log.txt");

  machine.write(machine.path("mended"));
  expect(statuses({ json: await machine.json("retry", "a") })).toEqual({ a: "landed", b: "landed" });
  expect(machine.read(machine.path("api/schema"))).toBe("v2\n");
});
