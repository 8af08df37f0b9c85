// The landing queue on real git, with the relay and the runner killed at random moments, and judged from outside.
// A seed fixes the work and the moments, which are counted in git commands. The processes' own timing still varies.
import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import which from "which";
import { MusterClient } from "../../src/client/index.ts";
import { isFullRun } from "../support/full-run.ts";
import { checkpoint, isAlive, machineWith, statuses } from "../support/machine.ts";
import { randomFrom, seeds } from "../support/seeds.ts";

const gate = `
if [ -e flaky ] && mkdir "$SCRATCH/flaked"; then echo "FAIL: by chance"; exit 1; fi
if [ -e bad ]; then echo "FAIL: $(cat bad)"; exit 1; fi
if [ -e left ] && [ -e right ]; then echo "FAIL: together"; exit 1; fi
git rev-parse 'HEAD^{tree}' >> "$SCRATCH/passed"
`;

/** Each task also adds a line to a file of its own, which shows how many times it has landed. */
const work = {
  good: "true",
  fine: "true",
  flaky: "touch flaky",
  bad: "echo on purpose > bad",
  left: "touch left",
  right: "touch right",
  clash: "echo clash >> shared",
  rival: "echo rival >> shared",
};

/** A task that is cut off a fourth time fails. */
const victims = ["runner", "runner", "runner", "relay", "relay"];
const landingMark = "muster: land";

function shuffled(items, { below }) {
  const left = [...items];
  return items.map(() => left.splice(below(left.length), 1)[0]);
}

/** Has `script` run before every git command. It finds the real git in $git. */
function wrapGit(machine, script) {
  const wrapper = `#!/bin/sh\ngit='${which.sync("git")}'\n${script}\nexec "$git" "$@"\n`;
  rmSync(machine.path("bin/git"));
  machine.write(machine.path("bin/git"), wrapper, { mode: 0o755 });
}

/** Returns a function that lists the git commands started so far. */
function recordGit(machine) {
  const log = machine.write(machine.path("git-commands"));
  wrapGit(machine, `(while [ "$1" = -c ]; do shift 2; done; echo "$1 $2 $3") >> '${log}'`);
  return () => machine.read(log).split("\n");
}

/** Half of the moments are at, or just after, the start of the next move of the target. */
async function reachMoment(gitCommands, { chance, below }, isOver) {
  const from = gitCommands().length - 1;
  const isAtMove = chance(0.5);
  const further = below(isAtMove ? 6 : 120);

  function isReached() {
    const since = gitCommands().slice(from);
    const start = isAtMove ? since.findIndex((line) => line.includes(landingMark)) : 0;
    return isOver() || (start >= 0 && since.length - start > further);
  }
  await expect.poll(isReached, { interval: 2 }).toBe(true);
}

async function kill(machine, service) {
  const { pid } = machine.service(service);
  process.kill(pid, "SIGKILL");
  await expect.poll(() => isAlive(pid)).toBe(false);
}

/** Tried until it works, as a person would: a move holds the branch's lock for a moment. */
async function commitAsPerson(machine, file) {
  machine.write(file, "mine\n");
  await expect.poll(() => machine.git("add", file) + machine.git("commit", "--only", file, "-m", file)).toBeDefined();
}

function expectOnlyPassedTrees(machine) {
  const passed = machine.read(machine.path("passed"));
  const entries = machine.git("log", "--walk-reflogs", "--format=%H %T %gs", "main").split("\n");
  const moves = entries.map((entry) => entry.split(" "));

  for (const [index, [commit, tree]] of moves.slice(0, -1).entries()) {
    const [before] = moves[index + 1];
    expect(machine.git("merge-base", before, commit), "what the target was moved from").toBe(before);
    if (entries[index].endsWith(landingMark)) expect(passed, "the trees that passed").toContain(tree);
  }
}

test.runIf(isFullRun).each(seeds(1))(
  "kill -9 at random moments lands only what passed, once, and loses no work (seed %i)",
  async (seed) => {
    const random = randomFrom(seed);
    const machine = machineWith({ "check.sh": gate, shared: "start\n", "draft.txt": "start\n" });
    machine.write("draft.txt", "stashed\n");
    machine.git("stash");
    machine.write("draft.txt", "edited\n");
    const gitCommands = recordGit(machine);

    const tasks = shuffled(Object.keys(work), random).map((id) => ({
      id,
      run: `echo ${id} >> ${id}.txt; ${work[id]}`,
    }));
    await machine.runPlan({ concurrency: 4, tasks }, "--detach");
    const waiting = machine.start(["wait", "--wait", "--json"]);
    const outside = [];

    for (const service of shuffled(victims, random)) {
      await reachMoment(gitCommands, random, () => waiting.child.exitCode !== null);
      await kill(machine, service);
      if (random.chance(0.4)) {
        outside.push(`outside-${outside.length}`);
        await commitAsPerson(machine, outside.at(-1));
      }
      await machine.json("up");
    }

    const { json } = await waiting.done;
    const failed = json.tasks.filter(({ status }) => status !== "landed");
    expect(failed.map(({ id }) => id).sort()).toEqual(["bad", expect.stringMatching(/^(left|right)$/)]);
    expectOnlyPassedTrees(machine);

    for (const { id, status, savedRef, reason } of json.tasks) {
      const commits = machine.git("log", "--format=%H", "main", "--", `${id}.txt`).split("\n").filter(Boolean);
      expect(commits, `the commits of ${id}`).toHaveLength(status === "landed" ? 1 : 0);
      expect(machine.git("show", `${status === "landed" ? "main" : savedRef}:${id}.txt`)).toBe(id);
      if (status !== "landed") expect(reason).toContain(id === "bad" ? "FAIL: on purpose" : "FAIL: together");
    }

    expect(machine.read("shared").trim().split("\n").sort()).toEqual(["clash", "rival", "start"]);
    expect(machine.subjects()).toEqual(expect.arrayContaining(outside));
    expect(machine.git("status", "--porcelain")).toBe("M draft.txt");
    expect(machine.read("draft.txt")).toBe("edited\n");
    expect(machine.git("show", "stash@{0}:draft.txt")).toBe("stashed");
  },
);

test("files that a killed runner had already put in the checkout are not taken for the person's edits", async () => {
  const machine = machineWith();
  const files = checkpoint(machine, "files");
  const later = checkpoint(machine, "later");
  wrapGit(machine, `case "$*" in *"read-tree -m -u --no-recurse"*) "$git" "$@" || exit; ${files.command}; exit;; esac`);
  const tasks = [
    { id: "a", run: "touch a" },
    { id: "b", run: `${later.command}; touch b` },
  ];
  await machine.runPlan(tasks, "--detach");
  const client = new MusterClient(machine.service("relay"));

  // The move is cut off between the files and the ref, and the person's commit means that it is not resumed.
  await files.reached();
  later.open();
  await expect
    .poll(async () => (await client.call("submissions.list", { status: "queued" })).submissions)
    .not.toEqual([]);
  await kill(machine, "runner");
  files.open();
  await commitAsPerson(machine, "mine");
  await machine.json("up");

  expect(statuses(await machine.muster("wait", "--json"))).toEqual({ a: "landed", b: "landed" });
  expect(machine.git("status", "--porcelain")).toBe("");
  expect((await machine.muster("activity")).stdout).not.toContain("your uncommitted changes");
});
