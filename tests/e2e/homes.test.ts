import { cpSync, existsSync, readdirSync } from "node:fs";
import { expect, it } from "vitest";
import { installAgents, pointAgentsAt } from "../support/agents.ts";
import { describeEachForge, installForge } from "../support/forge.ts";
import { isFullRun } from "../support/full-run.ts";
import { joinRunner, otherMachine } from "../support/joined-runner.ts";
import { eventually, machineWith, statuses } from "../support/machine.ts";

/** A second person, whose machine has joined the relay and has a clone of the first person's. */
async function addTeammate(machine, mate = otherMachine(machine)) {
  mate.git("clone", "--quiet", machine.repository, "mine");
  await joinRunner(machine, { other: mate, name: "mate" });
  mate.repository = mate.path("mine");
  const { url } = machine.service("relay");
  const { token } = await machine.client().call("people.add", { name: "ada", role: "member" });
  Object.assign(mate.env, { MUSTER_URL: url, MUSTER_TOKEN: token });
  return mate;
}

async function queued(machine, length) {
  const isQueued = ({ status }) => status === "queued";
  await eventually(async () => {
    const { queues } = await machine.client().call("queues.list", {});
    return queues[0]?.submissions.filter(isQueued).length === length;
  });
}

it.runIf(isFullRun)(
  "gives a teammate's clone the same repository and queue, carries their commits, and runs the gate there",
  async () => {
    const gate = 'sh check.sh && echo "$HOME $(git rev-parse HEAD^{tree})" >> "$SCRATCH/gates"';
    const machine = machineWith({ "muster.yaml": { gate, gateRunsOn: "mate" } });
    const mate = await addTeammate(machine);
    await machine.json("repositories", "add");
    machine.commit({ "owner.txt": "only at the home\n" }, "Owner's commit");
    mate.git("switch", "--quiet", "--create", "topic");
    mate.commit({ "topic.txt": "topic\n" }, "Topic");

    const elsewhere = await mate.runPlan([{ id: "a", run: "true" }]);
    expect([elsewhere.code, elsewhere.stderr]).toEqual([2, expect.stringContaining('has no branch "topic"')]);
    mate.git("switch", "--quiet", "main");
    mate.commit({ "mine.txt": "mine\n" }, "Mine");

    const run = await mate.runPlan([
      { id: "from-topic", runsOn: "home", resumeWorkspace: { branch: "topic" }, run: "cp topic.txt a" },
      { id: "here", needs: "from-topic", runsOn: "mate", run: "test ! -e mine.txt && cat a owner.txt > b" },
    ]);
    expect(statuses(run)).toEqual({ "from-topic": "landed", here: "landed" });
    expect(run.stderr).toContain("will not see 1 commit on yours");
    expect(machine.read("b")).toBe("topic\nonly at the home\n");
    expect(mate.git("rev-parse", "muster-home/main")).toBe(machine.git("rev-parse", "main"));
    expect(mate.subjects()).toEqual(["Mine", "Start"]);
    expect(mate.git("branch", "--format=%(refname:short)")).toBe("main\ntopic");
    expect((await machine.muster("status")).stdout).toContain(run.json.plan);

    expect(statuses(await mate.muster("land", "main", "--json"))).toEqual({ "land-main": "landed" });
    expect(machine.subjects()[0]).toBe("Mine");
    const gates = machine.read(machine.path("gates")).trim().split("\n");
    expect(gates.at(-1)).toBe(`${mate.env.HOME} ${machine.git("rev-parse", "main^{tree}")}`);
    expect(gates.join()).not.toContain(machine.env.HOME);
  },
);

it("moves the home in the middle of a plan", async () => {
  const machine = machineWith();
  const mate = await addTeammate(machine);
  await machine.json("repositories", "add");
  const move = (to, ...flags) => machine.muster("repositories", "move", "--to", to, ...flags);
  expect((await move("mate")).stderr).toContain("has no clone of the repository");
  await mate.json("repositories", "add");

  const wait = 'echo "$HOME" >> "$SCRATCH/starts"; until [ -e "$SCRATCH/go" ]; do sleep 0.1; done; touch slow';
  machine.commit({ "owner.txt": "only at the home\n" }, "Owner's commit");
  await machine.json("queue", "pause");
  const tasks = [
    { id: "near", runsOn: "home", run: "touch near" },
    { id: "far", runsOn: "mate", run: "touch far" },
    { id: "slow", runsOn: "home", run: wait },
    { id: "fails", runsOn: "home", run: "touch half; exit 1" },
  ];
  const run = machine.startPlan(tasks, "--wait");
  await queued(machine, 2);
  await eventually(async () => existsSync(machine.path("starts")) && (await machine.task("fails")).savedRef);

  mate.commit({ "other.txt": "other\n" }, "Diverged");
  const refused = await move("mate");
  expect([refused.code, refused.stderr]).toEqual([
    2,
    expect.stringMatching(/lacks \w+ on main, which has other commits/),
  ]);
  mate.git("reset", "--quiet", "--hard", "HEAD^");

  expect((await move("mate")).stdout).toContain("is mate");
  machine.write(machine.path("go"));
  await machine.json("queue", "resume");
  expect(statuses(await run.done)).toEqual({ near: "landed", far: "landed", slow: "landed", fails: "failed" });
  expect(mate.subjects().toSorted()).toEqual([
    "Owner's commit",
    ...["far", "near", "slow"].map((id) => `Run the task ${id}`),
    "Start",
  ]);
  expect(mate.git("status", "--porcelain")).toBe("");
  expect(mate.git("ls-tree", "--name-only", (await machine.task("fails")).savedRef)).toContain("half");
  expect(machine.subjects()).toEqual(["Owner's commit", "Start"]);
  expect(machine.git("rev-parse", "muster-home/main")).toBe(mate.git("rev-parse", "main"));
  await expect.poll(() => readdirSync(`${machine.home}/worktrees`)).toEqual([]);
});

it.runIf(isFullRun)(
  "takes the home from a machine that is gone, and lands what that held once it is back",
  async () => {
    const machine = machineWith();
    const mate = await addTeammate(machine);
    const move = (to, ...flags) => machine.muster("repositories", "move", "--to", to, ...flags);
    await mate.json("repositories", "add");
    expect(statuses(await machine.runPlan([{ id: "first", runsOn: "home", run: "touch first" }]))).toEqual({
      first: "landed",
    });

    await machine.json("queue", "pause");
    const stranded = machine.startPlan([{ id: "stranded", runsOn: "home", run: "touch stranded" }], "--wait");
    await queued(machine, 1);
    await mate.json("down");
    await machine.json("runners", "remove", "mate");
    await machine.json("queue", "resume");
    expect((await machine.muster("queue")).stdout).toContain(
      "Nothing lands until the repository's home, mate, is back",
    );

    const ownId = machine.read(`${machine.home}/runner-id`).trim();
    expect((await move(ownId)).stderr).toContain('lacks the work of "stranded"');
    expect(machine.subjects()).toHaveLength(1);
    expect((await move(ownId, "--force")).code).toBe(0);
    expect(machine.subjects()).toHaveLength(2);
    await eventually(async () => (await machine.task("stranded")).status === "blocked");

    await joinRunner(machine, { other: mate, name: "mate" });
    expect(statuses(await stranded.done)).toEqual({ stranded: "landed" });
    expect(machine.subjects()).toHaveLength(3);
    expect(mate.subjects()).toHaveLength(2);
  },
);

it.runIf(isFullRun)("lets an agent that is at work in the former home go on in the new one", async () => {
  const machine = machineWith();
  const models = await installAgents(machine);
  const mate = otherMachine(machine);
  pointAgentsAt(mate, models.url);
  await addTeammate(machine, mate);

  const run = machine.startPlan([{ id: "a", runsOn: "home", provider: "claude", prompt: "Write a" }], "--wait");
  const model = models.of("a");
  await model.shell("echo half > a.txt");
  await mate.json("repositories", "add");
  await machine.json("repositories", "move", "--to", "mate");

  expect(await model.hears()).toContain("home was moved");
  expect(await model.shell("cat a.txt; pwd")).toMatch(new RegExp(`half[\\s\\S]*${mate.home}`));
  await model.finish("Write a");
  expect(statuses(await run.done)).toEqual({ a: "landed" });
  expect([mate.read("a.txt"), machine.subjects()]).toEqual(["half\n", ["Start"]]);
});

it.runIf(isFullRun)("lets a teammate review, diff and spawn", async () => {
  const machine = machineWith();
  const mate = await addTeammate(machine);
  await machine.json("repositories", "add");

  mate.write("muster.yaml", { gate: "true", land: { review: "person" } });
  const run = mate.startPlan([{ id: "a", runsOn: "home", run: "echo new > a" }], "--wait");
  const { commit } = await eventually(async () => (await machine.requests())[0]);
  expect((await mate.json("review", "a")).diff).toContain("+new");
  await mate.json("review", "a", "--approve", commit);
  expect(statuses(await run.done)).toEqual({ a: "landed" });
  expect((await mate.json("diff", "a")).diff).toContain("+new");
  expect(readdirSync(`${mate.home}/environments`)).toEqual([]);
  mate.git("checkout", "muster.yaml");

  mate.commit({ "mine.txt": "" }, "Mine");
  const spawn = ["spawn", "--provider", "command", "--runs-on", "home", "true"];
  expect((await mate.muster(...spawn, "--on", "main")).stderr).toContain("no agent can work in your checkout");
  expect((await mate.json(...spawn, "--from", "main")).base).toBe(mate.git("rev-parse", "main"));
});

describeEachForge("a teammate's run --pr", (name) => {
  it.runIf(isFullRun)("lands on a branch at the home, and ends in a pull request", async () => {
    const machine = machineWith();
    const forge = await installForge(machine, name);
    const mate = await addTeammate(machine);
    await machine.json("repositories", "add");
    cpSync(`${machine.repository}/.git/config`, `${mate.repository}/.git/config`);
    Object.assign(mate.env, { ...machine.env, HOME: mate.env.HOME, XDG_CONFIG_HOME: machine.path("home/.config") });
    forge.remote.push({ theirs: "" });

    const { json } = await mate.runPlan([{ id: "a", run: "touch a" }], "--pr");
    expect(json).toMatchObject({ status: "succeeded", tasks: [{ status: "landed" }] });
    expect(forge.pulls).toMatchObject([{ branch: `muster/${json.plan}`, base: "main", url: json.pullRequest }]);
    expect(forge.remote.subjects(`muster/${json.plan}`)).toEqual(["Run the task a", "A colleague's commit", "Start"]);
  });
});
