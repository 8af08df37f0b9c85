// Every `sh` block of the docs, run by bash as it stands there, or listed with the reason why it is not.

import { execFile } from "node:child_process";
import { once } from "node:events";
import { cpSync, rmdirSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { resolve } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { MusterClient } from "../../src/client/index.ts";
import { installAgents } from "../support/agents.ts";
import { exampleIn, readDocs } from "../support/doc-examples.ts";
import { isFullRun } from "../support/full-run.ts";
import { stdioHost } from "../support/host.ts";
import { checkpoint, eventually, machineWith, program } from "../support/machine.ts";
import { shareServices } from "../support/shared-services.ts";

const shared = shareServices();

const blocks = readDocs()
  .filter(({ lang }) => lang === "sh")
  .map(({ page, value }) => ({ page: page.replace("docs/", ""), value }));

/** A block is known by its page and its first words, as in `mail.md: curl`. */
const isNamed = (name, { page, value }) => `${page}: ${value}`.startsWith(name);

const notRunHere = {
  "tests/e2e/first-fleet runs it": ["first-fleet.md: "],
  "it is the help of a command, which tests/docs.test.ts parses": ["reference/commands.md: "],
  "it installs, builds or tests": [
    "README.md: npm",
    "code-intelligence.md: npm",
    "performance.md: npm",
    "quota.md: MUSTER_TEST",
    "soak.md: npm",
  ],
  "it names another machine": [
    "access.md: # On",
    "backup.md: muster down",
    "remote-hosts.md: muster up",
    "replicas.md: ",
    "repositories.md: ",
    "runners.md: ",
  ],
  "it needs a service manager, Slack, a remote host or Ollama": [
    "operations.md: ",
    "connectors.md: muster connectors add slack",
    "remote-hosts.md: muster grants",
    "builtin.md: ",
  ],
  "it needs a terminal": ["attached-agents.md: ", "driving.md: "],
};

const runHere = [];

/**
 * Declares the test of a block. The body sets the scene, and calls `run` with the machine, and with what to put in place
 * of a made-up id or of a line that cannot run here. That resolves with what the block printed.
 */
function example(name, body, declare = test) {
  runHere.push(name);
  const block = blocks.find((each) => isNamed(name, each));
  declare(name, () => body((machine, replacements) => runScript(machine, block.value, replacements)));
}

function fullRunExample(name, body) {
  example(name, body, test.runIf(isFullRun));
}

async function runScript(machine, written, replacements = {}) {
  let script = written;
  for (const [madeUp, real] of Object.entries(replacements)) {
    expect(script).toContain(madeUp);
    script = script.replaceAll(madeUp, real);
  }

  machine.write(machine.path("bin/muster"), `#!/bin/sh\nexec node '${program}' "$@"\n`, { mode: 0o755 });
  const run = promisify(execFile)("bash", ["-ec", script], { cwd: machine.repository, env: machine.env });
  run.child.stdin.end();
  const { code = 0, stdout, stderr } = await run.catch((failure) => failure);
  expect(code, stdout + stderr).toBe(0);
  return stdout + stderr;
}

const todo = { "TODO.md": "- Add a footer\n" };

/** Without a terminal, nobody is asked to approve the plan. */
const approvedAhead = { "--lead": "--yes --lead" };

const register = (machine, name) => machine.client().call("agents.create", { name });

/** Gives it the variables that the examples use, and a curl that fails when the relay refuses. */
async function withCurl(machine) {
  machine.addTool("curl");
  machine.write(machine.path("home/.curlrc"), "fail-with-body\nsilent\n");
  const { token } = await machine.json("token", "create", "curl", "--role", "member");
  Object.assign(machine.env, { url: machine.service("relay").url, token });
  return machine;
}

async function lead(model, taskId) {
  await model.mcp("relay_plan", { action: "create", tasks: [{ id: taskId, prompt: "Do it all" }] });
  await model.say("Planned.");
  await model.mcp("relay_team", { action: "dissolve", outcome: "success", summary: "It is on Hono." });
  await model.say("Done.");
}

/** Claude Code or Codex, whose model adds a file and hands it in, for each agent of these names. A lead plans the first. */
async function withAgents(machine, names, installed = ["claude"]) {
  const models = await installAgents(machine, installed);
  for (const name of names) {
    const model = models.of(name);
    model.create(`${name}.md`, "Done\n").then(() => model.finish(`Finish ${name}`));
  }

  lead(models.of("lead"), names[0]);
  return machine;
}

/** A live team `hono`, with an attached lead. */
async function withTeam(machine) {
  const { token } = await machine.client().call("agents.attach", { name: "lead" });
  const client = new MusterClient({ url: machine.service("relay").url, token });
  await client.call("teams.create", { name: "hono", title: "Move to Hono", brief: "Port every route" });
  return machine;
}

test("every block is run, or has a reason not to be", () => {
  const names = [...runHere, ...Object.values(notRunHere).flat()];

  expect(blocks.filter((block) => names.filter((name) => isNamed(name, block)).length !== 1)).toEqual([]);
  expect(names.filter((name) => !blocks.some((block) => isNamed(name, block)))).toEqual([]);
});

fullRunExample("README.md: muster init", async (run) => {
  const machine = machineWith({ Makefile: "test:\n\ttest ! -e broken\n" });
  machine.git("rm", "--quiet", "muster.yaml");
  machine.git("commit", "--quiet", "--message", "Start afresh");
  machine.addTool("make");
  await run(await withAgents(machine, ["add-rate-limiting-to-the", "port-the-date-helpers-to"]));
  expect(machine.subjects().filter((subject) => subject.startsWith("Finish"))).toHaveLength(2);
});

fullRunExample("README.md: muster run --lead", async (run) => {
  const machine = await withAgents(shared.machineWith(todo), ["port", "add-a-footer"]);
  expect(await run(machine, approvedAhead)).toContain("Open this link");
  expect(machine.subjects()[0]).toBe("Finish add-a-footer");
});

example("access.md: muster people", async (run) => {
  expect(await run(shared.machineWith())).toMatch(/Removed bob/);
});

example("access.md: muster token", async (run) => {
  const machine = shared.machineWith();
  await machine.json("people", "add", "ada");
  expect(await run(machine)).toMatch(/Revoked.*ci/);
});

example("api.md: url=", async (run) => {
  const machine = await withCurl(shared.machineWith());
  machine.addTool("jq");
  rmdirSync(machine.path("home/.muster"));
  symlinkSync(machine.home, machine.path("home/.muster"));
  expect(JSON.parse(await run(machine))).toMatchObject({ plans: [] });
});

example("artifacts.md: muster", async (run) => {
  const machine = shared.machineWith({ "trace.log": "trace\n", "api.pdf": "pdf", "shot.png": "png" });
  await register(machine, "docs");
  await machine.runPlan([{ id: "docs", run: "true" }]);
  const { id } = await machine.json("artifacts", "put", "trace.log");
  expect(await run(machine, { "art-7f3k9q2m4hq8": id })).toMatch(/input +trace\.log/);
  expect(machine.read("copy.log")).toBe("trace\n");
});

example("artifacts.md: curl", async (run) => {
  const machine = await withCurl(shared.machineWith({ "shot.png": "new", "earlier.png": "earlier" }));
  machine.env.id = (await machine.json("artifacts", "put", "earlier.png")).id;
  expect(JSON.parse(await run(machine))).toMatchObject({ name: "shot.png" });
  expect(machine.read("shot.png")).toBe("earlier");
});

fullRunExample("backup.md: muster backup", async (run) => {
  const machine = machineWith();
  machine.write(machine.path("safe/.keep"));
  await machine.json("up", "--port=0");
  await machine.json("backup", machine.path("earlier"));
  expect(await run(machine, { "/mnt/safe/": machine.path("safe/"), FILE: machine.path("earlier") })).toMatch(
    /Restored/,
  );
});

example("connectors.md: muster connectors add ci", async (run) => {
  const machine = shared.machineWith({ ".muster/workflows/fix-build.yaml": { tasks: [{ id: "fix", run: "true" }] } });
  expect(await run(machine)).toContain("whsec_");
});

fullRunExample("context.md: muster context push", async (run) => {
  const skill = "---\nname: release-notes\ndescription: Writes release notes\n---\nBe brief.\n";
  const machine = shared.machineWith({ "specs/billing.md": "Bill monthly\n", "release-notes/SKILL.md": skill });
  await run(await withAgents(machine, ["implement-specs-billing"]));
  expect(machine.subjects()[0]).toMatch(/^Finish/);
});

example("context.md: cd", async (run) => {
  const machine = shared.machineWith({ "docs/routes.md": "GET /\n" });
  symlinkSync(machine.repository, machine.path("home/api"));
  await run(machine);
  await expect.poll(async () => (await machine.muster("context")).stdout).toContain("api/docs/routes.md");
});

fullRunExample("context.md: muster run --scratch", async (run) => {
  const name = "compare-the-two";
  expect(await run(await withAgents(shared.machineWith(), [name]))).toContain(`${name}.md`);
});

example("dashboard.md: muster dashboard", async (run) => {
  const machine = shared.machineWith();
  expect(await run(machine)).toContain(machine.service("relay").url);
});

example("failures.md: muster workspaces", async (run) => {
  const machine = shared.machineWith();
  await machine.runPlan([{ id: "docs", run: "echo Draft > guide.md; exit 1" }]);
  expect(await run(machine)).toContain("+Draft");
  expect(machine.read("guide.md")).toBe("Draft\n");
});

example("hooks.md: muster trust", async (run) => {
  const machine = shared.machineWith({ ".muster/hooks.yaml": exampleIn("hooks.md", "yaml") });
  // Without a terminal it has nobody to ask.
  expect(await run(machine, { "muster trust": "muster trust --yes" })).toMatch(/Trusted.*release-freeze/s);
});

fullRunExample("install.md: muster uninstall", async (run) => {
  const machine = machineWith();
  await machine.json("up", "--port=0");
  expect(await run(machine)).toContain("npm uninstall");
});

example("jobs.md: muster jobs", async (run) => {
  const machine = shared.machineWith();
  const { call } = await stdioHost(machine);
  const [id] = /job-\w+/.exec(await call("shell", { command: "sleep 600", run_in_background: true }));
  expect(await run(machine, { "job-4k7p9d2m": id })).toMatch(/sleep 600.*killed/s);
});

example("landing.md: muster review", async (run) => {
  const machine = shared.machineWith({ "muster.yaml": { gate: "true", land: { review: "person" } } });
  machine.startPlan([{ id: "docs", run: "echo Guide > guide.md" }]);
  const [{ commit }] = await eventually(async () => (await machine.requests()).length > 0 && machine.requests());
  // One review takes one verdict.
  const others = { "muster review docs --changes": "# ", "muster review docs --reject": "# " };
  expect(await run(machine, { "3f9c2ab": commit, ...others })).toMatch(/\+Guide.*is approved/s);
});

example("leases.md: muster tasks", async (run) => {
  const machine = shared.machineWith();
  const work = checkpoint(machine, "work");
  machine.startPlan([{ id: "docs", run: work.command }]);
  await work.reached();
  expect(await run(machine)).toMatch(/Took .*docs/);
});

fullRunExample("live-plans.md: muster run --lead", async (run) => {
  const machine = await withAgents(shared.machineWith(), ["port"]);
  await run(machine, approvedAhead);
  expect((await machine.muster("outcomes")).stdout).toContain("It is on Hono.");
});

example("mail.md: muster agents", async (run) => {
  const machine = shared.machineWith({ "api.pdf": "pdf" });
  for (const name of ["docs", "api"]) await register(machine, name);
  const { id } = await machine.json("send", "api", "Mind the rate limit");
  // A chat stays until it is left.
  expect(await run(machine, { "msg-42": id, "muster chat": "# " })).toMatch(/(Mind the rate limit.*){2}/s);
});

example("mail.md: curl", async (run) => {
  const machine = await withCurl(shared.machineWith());
  await register(machine, "docs");
  machine.env.admin = machine.env.token;
  machine.env.token = (await register(machine, "reader")).token;
  const { id } = await machine.json("send", "reader", "Is it green?");
  expect(await run(machine, { "msg-42": id })).toContain("Is it green?");
  expect((await machine.muster("search", "red")).stdout).toContain("The build is red");
});

fullRunExample("notices.md: muster down", async (run) => {
  const machine = machineWith();
  const received = [];
  const server = createServer((request, response) => response.end(String(received.push(request.url))));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  await machine.json("up", "--port=0");

  const phone = { type: "ntfy", url: `http://127.0.0.1:${server.address().port}/phone` };
  machine.write(`${machine.home}/config.yaml`, { notices: { phone } });
  expect(await run(machine)).toMatch(/phone +delivered/);
  expect(received).toHaveLength(1);
});

fullRunExample("overnight.md: muster run", async (run) => {
  const machine = await withAgents(shared.machineWith(todo), ["add-a-footer"]);
  await run(machine);
  await expect.poll(() => machine.subjects()[0]).toBe("Finish add-a-footer");
});

fullRunExample("plugins.md: muster plugin add", async (run) => {
  const machine = await withAgents(machineWith(), []);
  cpSync(resolve(import.meta.dirname, "../../examples"), `${machine.repository}/examples`, { recursive: true });
  expect(await run(machine)).toMatch(/is spawned.*Removed flaky-tests/s);
});

fullRunExample("profiles.md: muster profiles", async (run) => {
  const machine = await withAgents(shared.machineWith(), ["cover-the-date-helpers"]);
  await run(machine);
  expect(machine.subjects()[0]).toBe("Finish cover-the-date-helpers");
});

fullRunExample("quota.md: curl", async (run) => {
  const machine = machineWith();
  await machine.json("up", "--port=0");
  await withCurl(machine);
  const { url, token } = machine.service("relay");
  Object.assign(machine.env, {
    MUSTER_URL: url,
    MUSTER_TOKEN: token,
    resets_at: new Date(Date.now() + 3_600_000).toISOString(),
  });
  await run(machine);
  expect((await machine.muster("quota")).stdout).toMatch(/gemini.*60%/s);
});

fullRunExample("routing.md: muster run", async (run) => {
  const machine = await withAgents(shared.machineWith(todo), ["add-a-footer"]);
  await run(machine);
  expect(machine.subjects()[0]).toBe("Finish add-a-footer");
});

example("running-workflows.md: muster workflows", async (run) => {
  const machine = shared.machineWith({
    ".muster/workflows/release.yaml": {
      inputs: { version: {} },
      tasks: [{ id: "bump", run: "echo $MUSTER_INPUT_VERSION > VERSION" }],
    },
    ".muster/workflows/nightly.yaml": { tasks: [{ id: "sweep", run: "true" }] },
  });
  expect(await run(machine)).toContain("nightly");
  expect(machine.read("VERSION")).toBe("2.1\n");
});

example("running-workflows.md: muster schema", async (run) => {
  const machine = shared.machineWith({ ".muster/workflows/.keep": "" });
  await run(machine);
  expect(JSON.parse(machine.read(".muster/plan.schema.json")).properties).toHaveProperty("tasks");
});

fullRunExample("spawning.md: muster spawn", async (run) => {
  const machine = await withAgents(shared.machineWith(), ["api"], ["codex"]);
  expect(await run(machine)).toContain("Finish api");
});

fullRunExample("spawning.md: muster followup", async (run) => {
  const machine = await withAgents(shared.machineWith(), ["limit", "limit-followup"]);
  await machine.runPlan([{ id: "limit", prompt: "Add a limit" }]);
  await run(machine);
  expect(machine.subjects()[0]).toBe("Finish limit-followup");
});

example("teams.md: muster teams  ", async (run) => {
  expect(await run(await withTeam(shared.machineWith()))).toMatch(/The admin routes are left/);
});

fullRunExample("teams.md: muster teams save", async (run) => {
  const machine = shared.machineWith({ "review-team.yaml": exampleIn("teams.md", "yaml") });
  await installAgents(machine);
  expect(await run(machine)).toMatch(/Review the billing module.*Deleted the template review/s);
});

example("teams.md: muster blackboard", async (run) => {
  const machine = await withTeam(shared.machineWith({ "users.md": "GET /users\n" }));
  for (const value of ["First", "Second"]) await machine.json("blackboard", "hono", "set", "contract/users", value);
  expect(await run(machine)).toMatch(/Second.*version 3.*Deleted/s);
});

example("usage.md: muster usage", async (run) => {
  const machine = shared.machineWith();
  const { json } = await machine.runPlan([{ id: "docs", run: "true" }]);
  await run(machine, { "plan-7f3k9q2m": json.plan });
  expect(machine.read("usage.csv")).toMatch(/^day,plan,/);
});

example("usage.md: muster run", async (run) => {
  const machine = shared.machineWith({ "plan.yaml": { tasks: [{ id: "docs", run: "true", budget: "1usd" }] } });
  expect(await run(machine)).toContain("of $7");
});
