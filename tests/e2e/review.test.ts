import { describe, expect, test } from "vitest";
import { installAgents } from "../support/agents.ts";
import { isFullRun } from "../support/full-run.ts";
import { checkpoint, eventually, machineWith, statuses } from "../support/machine.ts";
import { shareServices } from "../support/shared-services.ts";

const shared = shareServices();

const nextRequest = (machine) => eventually(async () => (await machine.requests())[0]);
const configured = (more) => machineWith({ "muster.yaml": `gate: sh check.sh\n${more}\n` });

test("the person asks for changes, and then approves the new commit and not the old", async () => {
  const machine = configured("land: { review: person }");
  const model = (await installAgents(machine, ["claude"])).of("a");
  const run = machine.startPlan([{ id: "a", prompt: "Name it", attempts: 0 }], "--wait");
  await model.create("name", "Bob\n");
  await model.finish("Name it Bob");

  const first = await nextRequest(machine);
  expect(first).toMatchObject({ kind: "review", commit: machine.git("rev-parse", "agent/a") });
  await machine.json("deny", first.id, "Call it Ann");
  expect(await model.hears()).toMatch(/The person asked for changes[\s\S]*Call it Ann/);
  await model.shell("echo Ann > name");
  await model.finish("Name it Ann");

  const second = await nextRequest(machine);
  expect((await machine.muster("approve", first.id)).code).toBe(2);
  expect(machine.subjects()).toEqual(["Start"]);
  await machine.json("approve", second.id);
  expect((await run.done).code).toBe(0);
  expect(machine.read("name")).toBe("Ann\n");
});

test("an agent of another vendor reviews the commit, read-only, until it approves", async () => {
  const machine = configured("land: { review: codex }");
  const models = await installAgents(machine);
  const run = machine.startPlan({ concurrency: 1, tasks: [{ id: "a", provider: "claude", prompt: "Name it well" }] });
  const author = models.of("a");
  await author.create("name", "Bob\n");
  await author.finish("Name it Bob");

  const first = models.of("a-review");
  expect(await first.hears()).toMatch(/Name it well[\s\S]*Name it Bob/);
  expect(await first.shell("git diff main...HEAD")).toContain("+Bob");
  expect(await first.ready("Looks odd")).toContain("Give verdict");
  await first.mcp("relay_workspace_ready", { verdict: "changes", summary: "Bob is taken" });
  await first.say("Done.");

  expect(await author.hears()).toMatch(/The reviewer \(codex\) asked for changes[\s\S]*Bob is taken/);
  await author.shell("echo Ann > name");
  await author.finish("Name it Ann");
  await models.of("a-review-2").mcp("relay_workspace_ready", { verdict: "approve" });
  await models.of("a-review-2").say("Done.");

  const result = await run.done;
  expect(statuses(result)).toEqual({ a: "landed", "a-review": "done", "a-review-2": "done" });
  expect(machine.subjects()).toEqual(["Name it Ann", "Start"]);
  expect(machine.git("branch", "--format=%(refname:short)")).toBe("main");
  expect(machine.git("for-each-ref", "refs/muster/saved")).toBe("");
});

test.runIf(isFullRun)("work whose reviewer gives no verdict passes to the person", async () => {
  const machine = shared.machineWith();
  const models = await installAgents(machine, ["claude"]);
  const run = machine.startPlan([{ id: "a", run: "touch a", review: "claude" }], "--wait");
  await models.of("a-review").hears();
  await machine.json("cancel", "a-review");

  const request = await nextRequest(machine);
  expect(request).toMatchObject({ taskId: "a", title: expect.stringContaining("gave no verdict") });
  await machine.json("approve", request.id);
  expect((await run.done).code).toBe(0);
});

test.runIf(isFullRun)(
  "a review that an agent asked for holds through a rewrite, and an approval covers no earlier commit",
  async () => {
    const machine = shared.machineWith();
    const model = (await installAgents(machine, ["claude"])).of("a");
    machine.startPlan([{ id: "a", prompt: "Write it", approvalMode: "open" }], "--wait");
    await model.create("risky", "1\n");
    await model.mcp("relay_workspace_ready", { review: true });
    await machine.json("deny", (await nextRequest(machine)).id, "Reword it");

    await model.shell("git commit --amend -m Reworded");
    await model.ready();
    const refused = await nextRequest(machine);
    await machine.json("deny", refused.id, "Too risky");

    await model.shell("git mv risky broken");
    await model.ready();
    await machine.json("approve", (await nextRequest(machine)).id);
    await eventually(async () => (await machine.task("a")).returns === 1);
    await model.shell(`git reset --hard ${refused.commit}`);
    await model.ready();
    expect((await nextRequest(machine)).commit).toBe(refused.commit);
  },
);

test.runIf(isFullRun)("work that is held for review stays held by another door, and after a rejection", async () => {
  const machine = shared.machineWith();
  const held = await machine.runPlan([{ id: "a", run: "touch a", review: "person" }]);
  const [{ id, commit }] = held.json.requests;
  expect(held.code).toBe(3);

  const sideDoor = [{ id: "b", run: `git merge --ff-only ${commit} && touch b` }];
  const second = await machine.runPlan(sideDoor);
  expect(second.json.requests[0].title).toContain(`It holds ${commit.slice(0, 7)}, which you have not approved`);

  await machine.json("deny", id);
  expect((await machine.json("status", held.json.plan)).plans[0].tasks[0].reason).toContain("The person rejected it");
  expect(machine.subjects()).toEqual(["Start"]);
});

describe("what needs the person by default", () => {
  const tests = 'test("adds", () => {});\ntest("subtracts", () => {});\n';
  const files = {
    "muster.yaml": "gate: make test\nprotect: [migrations/, '*.pem']\n",
    Makefile: "test: lint\n\t@sh check.sh\nlint:\n\ttrue || npm run lint\ndocs:\n\ttrue\n",
    "package.json": { scripts: { lint: "node scripts/lint.js", start: "node ." } },
    "scripts/lint.js": "lint();\n",
    "test/math.test.js": tests,
    "tests/smoke.sh": "true\n",
    ".github/workflows/ci.yml": "on: push\n",
  };
  const edit = (script, file) => `sed '${script}' ${file} > next && mv next ${file}`;

  const suspect = {
    config: ["echo '# mine' >> muster.yaml", "Muster's own settings: muster.yaml"],
    profile: ["mkdir -p .muster/agents && touch .muster/agents/a.md", "Muster's own settings: .muster/agents/a.md"],
    subagent: ["mkdir -p .claude/agents && touch .claude/agents/a.md", "a profile: .claude/agents/a.md"],
    folder: ["mkdir migrations && touch migrations/1.sql", "a protected path: migrations/1.sql"],
    pattern: ["mkdir keys && touch keys/a.PEM", "a protected path: keys/a.PEM"],
    ci: ["rm .github/workflows/ci.yml", "It changes CI"],
    script: ["echo 'exit 0' > check.sh", "what the gate runs: check.sh"],
    recipe: [edit("s/test: lint/test:/", "Makefile"), 'the target "test" in Makefile'],
    npm: [edit("s|node scripts/lint.js|true|", "package.json"), 'the script "lint" in package.json'],
    nested: ["echo 1 > scripts/lint.js", "what the gate runs: scripts/lint.js"],
    deleted: [edit("/subtracts/d", "test/math.test.js"), "It removes 1 test: test/math.test.js"],
    skipped: [edit('s/test("adds/test.skip("adds/', "test/math.test.js"), "It skips tests"],
    file: ["rm tests/smoke.sh", "It removes a test file: tests/smoke.sh"],
    markers: [
      String.raw`printf '<<<<<<< HEAD\na\n=======\nb\n>>>>>>> main\n' > notes`,
      "It adds conflict markers: notes",
    ],
  };

  test("each is held, with its reason", async () => {
    const machine = shared.machineWith(files);
    machine.addTool("make");
    const { json } = await machine.runPlan({
      concurrency: 20,
      tasks: Object.entries(suspect).map(([id, [run]]) => ({ id, run })),
    });

    const titles = Object.fromEntries(json.requests.map(({ taskId, title }) => [taskId, title]));
    for (const [id, [, reason]] of Object.entries(suspect)) expect(titles[id], id).toContain(reason);
    expect(machine.subjects()).toEqual(["Start"]);
  });

  test.each([
    ["./run-tests.sh", "run-tests.sh"],
    ["bash -e tests/run.sh", "tests/run.sh"],
    ["make", "tests/run.sh"],
    ["./run-tests.sh", "web/package.json"],
  ])("with the gate %s, so is an edit to %s", async (gate, file) => {
    const machine = shared.machineWith({
      "run-tests.sh": "#!/bin/sh\ncd web && npm test\n",
      "tests/run.sh": 'test "a" = a\n',
      Makefile: "all:\n\tsh tests/run.sh\n",
      "web/package.json": { scripts: { test: "true" } },
    });
    machine.startPlan([{ id: "a", run: `echo '{}' > ${file}` }], "--gate", gate);
    expect((await nextRequest(machine)).title).toMatch(new RegExp(`what the gate runs: .*${file}`));
  });

  test.runIf(isFullRun)(
    "renaming, moving and adding tests, and editing what the gate does not run, do not",
    async () => {
      const machine = shared.machineWith(files);
      machine.addTool("make");
      const steps = [
        edit("s/subtracts/takes away/", "test/math.test.js"),
        "git mv test/math.test.js test/sums.test.js && git mv tests/smoke.sh tests/quick.sh",
        `grep adds test/sums.test.js > test/add.test.js && ${edit("/adds/d", "test/sums.test.js")}`,
        `${edit("s/node \\./node main.js/", "package.json")} && printf 'clean:\\n\\ttrue\\n' >> Makefile`,
      ];
      const result = await machine.runPlan({
        concurrency: 1,
        tasks: steps.map((run, index) => ({ id: `step-${index}`, run })),
      });

      expect(result.json.requests).toEqual([]);
      expect(machine.subjects()).toHaveLength(5);
    },
  );
});

test.runIf(isFullRun)(
  "a conflict that its author cannot settle goes to a steward with both intents, and then to the person",
  async () => {
    const machine = shared.machineWith({ shared: "start\n" });
    const models = await installAgents(machine, ["claude"]);
    const other = checkpoint(machine, "other");
    const run = machine.startPlan(
      [
        { id: "a", prompt: "Make it say mine", attempts: 1 },
        { id: "b", run: `${other.command}; echo theirs > shared`, message: "Say theirs, for the customers" },
      ],
      "--wait",
    );
    await models.of("a").shell("echo mine > shared");
    other.open();
    await eventually(async () => (await machine.task("b")).status === "landed");

    await models.of("a").finish("Say mine");
    expect(await models.of("a").hears()).toContain("Say theirs, for the customers");
    await models.of("a").finish("Say mine");

    const steward = models.of("a-steward");
    expect(await steward.sees()).toContain("You settle conflicts between changes");
    expect(await steward.hears()).toMatch(
      /Make it say mine[\s\S]*You are the steward[\s\S]*shared[\s\S]*Say theirs, for the customers/,
    );
    await steward.shell("git merge main; git commit -qam Merge");
    expect(await steward.ready()).toContain("Conflict markers are left in shared");
    await steward.shell("git reset --hard HEAD^");
    await steward.finish();

    const request = await nextRequest(machine);
    expect(request.title).toContain("It conflicts with main in shared");
    await machine.json("approve", request.id, "Keep both");
    expect(await steward.hears()).toContain("Keep both");
    await steward.shell("git merge main; echo mine and theirs > shared && git commit -qam Merge");
    await steward.finish();

    const result = await run.done;
    expect(statuses(result)).toEqual({ a: "landed", b: "landed" });
    expect(machine.read("shared")).toBe("mine and theirs\n");
    expect(machine.subjects()[0]).toBe("Say mine");
  },
);
