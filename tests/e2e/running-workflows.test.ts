import { existsSync, readdirSync, readFileSync } from "node:fs";
import { Validator } from "@cfworker/json-schema";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { MusterClient } from "../../src/client/index.ts";
import { isFullRun } from "../support/full-run.ts";
import { machineWith, statuses } from "../support/machine.ts";

const typed = `import { definePlan, type TaskDefinition } from "muster-relay";
console.log("Planning");
setInterval(() => {}, 1000);
const tasks: TaskDefinition[] = ["one", "two"].map((id) => ({ id, run: \`echo "$MUSTER_INPUT_WORD" > \${id}\` }));
export default definePlan({ concurrency: 2, inputs: { word: { description: "What to write" }, files: { type: "list", default: ["a"] } }, tasks });
`;

async function refusalOf(machine, ...args) {
  const { code, stderr } = await machine.muster(...args);
  expect(code, stderr).toBe(2);
  return stderr;
}

test.runIf(isFullRun)("a workflow is found by name, checked, run, saved again and reported on", async () => {
  const machine = machineWith({ ".muster/workflows/greet.ts": typed });
  machine.write(`${machine.home}/workflows/greet.yaml`, "tasks: [{ id: shadowed, run: touch shadowed }]");
  machine.write(`${machine.home}/workflows/broken.yml`, "tasks:\n  - { id: a, rum: x }");
  machine.write(machine.path("throws.ts"), '\nthrow new Error("No list");');

  const { workflows } = await machine.json("workflows");
  expect(workflows.find(({ name }) => name === "implement")).toMatchObject({ source: "built-in", inputs: {} });
  expect(workflows.slice(0, 2)).toMatchObject([
    { name: "greet", source: "repository", tasks: 2, inputs: { word: { description: "What to write" } } },
    { name: "broken", source: "home", problem: expect.stringMatching(/broken.yml:2: .*Did you mean "run"/) },
  ]);
  expect(await refusalOf(machine, "run", "gret")).toContain('Did you mean "greet"?');
  expect(await refusalOf(machine, "run", "gret", "word=hi")).toContain("Put --input before");
  expect(await refusalOf(machine, "run", "modernise")).toContain("No agent CLI was found");
  expect(await refusalOf(machine, "validate", "modernise")).toContain("There is no workflow");
  expect(await refusalOf(machine, "run", "greet the visitor")).toContain("No agent CLI was found");
  expect(await refusalOf(machine, "validate", machine.path("throws.ts"))).toContain("throws.ts: No list (line 2)");
  expect((await machine.json("run", "greet", "--dry-run", "--input", "word=x")).rounds).toEqual([["one", "two"]]);
  expect(existsSync(`${machine.home}/relay.json`)).toBe(false);

  const ran = await machine.muster("run", "greet", "--input", "word=hello", "--json");
  expect([statuses(ran), ran.json.title, machine.read("two")]).toEqual([
    { one: "landed", two: "landed" },
    "greet",
    "hello\n",
  ]);
  expect(machine.git("status", "--porcelain", "--ignored")).toBe("");

  const client = machine.client();
  const save = (name) => client.call("plans.save", { planId: ran.json.plan, name });
  await expect(save("Greet")).rejects.toThrow("already");
  expect([(await save("kept")).created, (await save("kept")).created]).toEqual([true, false]);
  expect(machine.read(`${machine.home}/workflows/kept.yaml`)).toContain(`# Saved from ${ran.json.plan}.`);
  const { token } = await client.call("agents.attach", { name: "planner" });
  const lead = new MusterClient({ url: machine.service("relay").url, token });
  const origin = { repositoryId: ran.json.repositoryId, runnerId: ran.json.runnerId };
  const { planId } = await lead.call("plans.propose", { ...origin, tasks: [{ id: "note", drive: "manual" }] });
  await lead.call("plans.save", { name: "theirs" });
  expect(await refusalOf(machine, "schedule", "add", "theirs", "--cron", "@daily")).toMatch(
    /workflows\/theirs.yaml was saved by the agent planner from plan-/,
  );
  await lead.call("plans.delete", { planId });

  await machine.json("workflows", "save", ran.json.plan, "again");
  expect(parse(machine.read(".muster/workflows/again.yaml"))).toMatchObject({
    inputs: { word: { default: "hello" }, files: { type: "list", default: ["a"] } },
    tasks: [{ id: "one" }, { id: "two" }],
  });

  const label = "<img src=x> \u001b[2J*bold*";
  await machine.runPlan([
    { id: "idle", run: "true", label },
    { id: "bad", run: "exit 1" },
  ]);
  const report = await machine.json("report", "--since", "1h");
  expect(report.diff).toEqual({ files: 2, added: 2, removed: 0 });
  expect(report.plans[1].tasks).toMatchObject([{ changedNothing: true, diff: null }, { status: "failed" }]);
  expect((await machine.muster("report")).stdout).toMatch(
    /2 of 4 tasks landed[\s\S]*Needs you \(1\)[\s\S]*muster retry plan-\w+ bad[\s\S]*1 file, \+1 −0/,
  );
  expect((await machine.muster("report", "--markdown")).stdout).toContain(
    String.raw`- **idle**: \<img src=x\> \*bold\*`,
  );
});

test("a schedule reads its workflow afresh, for the target and in the environment that it was added with", async () => {
  const file = ".muster/workflows/nightly.yaml";
  const workflow = (name) => ({ tasks: [{ id: name, run: `echo "$SECRET" > ${name}` }] });
  const machine = machineWith({ [file]: workflow("first") });
  const environments = () => readdirSync(`${machine.home}/environments`);
  await machine.json("up");

  const add = [
    "schedule",
    "add",
    "nightly",
    "--cron",
    "0 2 29 2 *",
    "--time-zone",
    "Asia/Tokyo",
    "--budget=5usd",
    "--json",
  ];
  const added = await machine.start(add, { env: { SECRET: "from the shell" } }).done;
  expect(added.json).toMatchObject({ target: "main", nextAt: expect.stringContaining("-02-28T17:00") });
  machine.git("switch", "--quiet", "--create", "elsewhere");

  for (const name of ["second", "third"]) {
    machine.write(file, workflow(name));
    expect(statuses(await machine.muster("schedule", "run", "nightly", "--json"))).toEqual({ [name]: "landed" });
    expect([machine.git("show", `main:${name}`), environments().length]).toEqual(["from the shell", 1]);
  }
  const { plan } = await machine.json("wait");
  expect((await machine.json("budget", "--plan", plan)).budgets).toMatchObject([{ caps: { usd: 5 } }]);

  machine.git("rm", "--quiet", "--force", file);
  machine.write(`${machine.home}/workflows/nightly.yaml`, workflow("namesake"));
  expect(await refusalOf(machine, "schedule", "run", "nightly")).toContain("was a repository workflow");
  expect(await machine.requests()).toMatchObject([{ title: "The schedule nightly could not start a run." }]);
  expect((await machine.muster("schedule")).stdout).toMatch(/could not start.*\n.*succeeded/);

  await machine.json("schedule", "remove", "nightly");
  await expect.poll(environments).toEqual([]);
  expect(await machine.requests()).toEqual([]);
});

test("the JSON Schemas pass the spellings that the parser passes, and mark mistakes", async () => {
  const machine = machineWith();
  const files = {
    plan: [
      `concurrency: "2"\napprovalMode: Read-Only\nmodel:\ninputs: { n: { default: 3 } }\ntasks:
        - { id: 1, run: true, tags: Backend, lead: "false", review: none }
        - { id: b, run: ls, needs: 1, touches: src/**, output: { type: object, properties: { n: { type: [Integer, null] } } } }`,
      ["tasks: [{ id: a, rum: x }]", "tasks: [{ run: x }]", "approvalMode: wild\ntasks: [{ id: a, run: x }]"],
    ],
    muster: [
      "gate: true\nprovider: [claude]\nallow: ls\nenv: { PORT: 1 }\nland: { strategy: Rebase, batch: 4 }\ntimeouts:",
      ["gaet: x", "land: { batch: 0 }"],
    ],
    config: [
      "slots: 4\nauto: [claude, codex]\nproviders:\n  Claude: { args: --verbose, env: { DEBUG: 1 } }",
      ["slots: many"],
    ],
  };

  for (const [name, [good, mistakes]] of Object.entries(files)) {
    const validator = new Validator(await machine.json("schema", name), "7");
    expect(validator.validate(parse(good)).errors, name).toEqual([]);
    for (const mistake of mistakes) expect(validator.validate(parse(mistake)).valid, mistake).toBe(false);
    machine.write(name === "config" ? `${machine.home}/config.yaml` : `${name}.yaml`, good);
  }

  const planSchema = new Validator(await machine.json("schema", "plan"), "7");
  const routed = `provider: [claude/opus, codex]\nescalate: { provider: claude, model: opus, after: 2 }\ntasks:
    - { id: a, prompt: x, provider: [claude, codex], size: large }
    - { id: b, prompt: x, provider: claude, escalate: opus }`;
  expect(planSchema.validate(parse(routed)).errors).toEqual([]);
  for (const file of readdirSync("workflows")) {
    expect(planSchema.validate(parse(readFileSync(`workflows/${file}`, "utf8"))).errors, file).toEqual([]);
  }
  expect(await machine.json("validate", "plan.yaml")).toMatchObject({ valid: true, gate: "true" });
});
