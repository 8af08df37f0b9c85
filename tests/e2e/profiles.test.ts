import { existsSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { attach } from "../support/attached.ts";
import { exampleIn } from "../support/doc-examples.ts";
import { machineWith } from "../support/machine.ts";

const profile = (settings, role = "The role.") => `---\n${settings}\n---\n${role}\n`;

const subagent = `---
name: Bug Hunter
description: Use this agent when: a test fails, as in #12. Examples:\\n\\n<example>
Context: The build is red.
user: "Why: is it red?"
assistant: 'I will look'
</example>
tools: Read, grep, Bash(git log:*), Task(a, b), mcp__github__search
model: Sonnet
color: [not closed
permissionMode: bypassPermissions
mcpServers:
  - github
  - db: { type: stdio, command: db-server, env: { KEY: hunter2 } }
---
Hunt bugs.
`;

test("a person lists, searches, shows and creates profiles, with no relay", async () => {
  const machine = machineWith({
    ".muster/agents/worker.md": profile("description: The project's"),
    ".muster/agents/Saved.MD":
      "\ufeff--- \r\nProvider: Codex\r\napproval_mode: Read-Only\r\nlead: Yes\r\ntags: API, db\r\n---\r\nOne\r\nTwo\r\n",
    ".muster/agents/bare.md": "# Just a \x1b[31mrole\n\n---\n\nAbout zebras.",
    ".muster/agents/README.md": "Our profiles.",
    ".muster/agents/explorer.md": profile("description: Mine\naprovalMode: read-only"),
    ".muster/agents/unclosed.md": "---\nmodel: x\nThe role.",
    ".muster/agents/unopened.md": "approvalMode: read-only\n---\nThe role.",
    ".muster/agents/indented.md": profile("description: Mine\n approvalMode: read-only"),
    ".muster/agents/large.md": "x".repeat(50_000),
    ".muster/agents/wide.md": Buffer.from("\ufeffThe role.", "utf16le"),
    ".muster/agents/one.md": profile("name: twin"),
    ".muster/agents/twin.md": "The role.",
    ".claude/agents/team/hunter.md": subagent,
    ".claude/agents/worker.md": profile("description: Claude's"),
  });
  machine.write(join(machine.home, "agents/worker.md"), profile("description: Home's"));
  machine.write(join(machine.home, "agents/steward.md"), profile("description: >\n  Home's\n  own"));
  machine.write(
    machine.path("home/.claude/agents/x.md"),
    profile("name: planner\nmodel: inherit\npermissionMode: plan\ndisallowedTools: Write"),
  );
  symlinkSync("nowhere", join(machine.repository, ".muster/agents/dangling.md"));

  const { profiles, problems } = await machine.json("profiles");
  const named = Object.fromEntries(profiles.map((each) => [each.name, each]));
  expect(Object.keys(named).sort().join(" ")).toBe("bare bug-hunter lead planner reviewer saved steward worker");
  expect(named).toMatchObject({
    worker: { source: "project", description: "The project's" },
    steward: { source: "home", description: "Home's own" },
    lead: { source: "built-in", lead: true },
    reviewer: { approvalMode: "read-only", lead: false },
    saved: { provider: "codex", approvalMode: "read-only", lead: true, tags: ["api", "db"] },
    planner: { source: "home", approvalMode: "read-only" },
  });
  expect(named.planner).not.toHaveProperty("claude");
  expect(Object.fromEntries(problems.map(({ name, problem }) => [name, problem]))).toEqual({
    explorer: expect.stringMatching(/^.muster\/agents\/explorer.md:3: .*Did you mean "approvalMode"/),
    unclosed: expect.stringContaining("unclosed.md:1: The front matter has no end"),
    unopened: expect.stringContaining("unopened.md:1: This is a setting outside the front matter"),
    indented: expect.stringContaining("indented.md:3: This setting would be read as part of the description"),
    large: expect.stringContaining("over 48 KiB"),
    wide: expect.stringContaining("UTF-8"),
    twin: expect.stringContaining("have the same name"),
    dangling: expect.stringContaining("Cannot read it"),
  });

  expect(await machine.json("profiles", "show", "Bug-Hunter")).toEqual({
    name: "bug-hunter",
    description: expect.stringMatching(/^Use this agent when: a test fails, as in #12\. .*I will look' <\/example>$/),
    source: "project",
    file: ".claude/agents/team/hunter.md",
    claude: { model: "sonnet" },
    lead: false,
    tools: ["Read", "Grep", "Bash", "Agent"],
    mcpServers: ["db"],
    role: "Hunt bugs.",
  });
  expect((await machine.muster("profiles", "search", "ZEBRAS", "just")).stdout).toBe("bare  project  Just a role\n");
  expect(await machine.muster("profiles", "show", "explorer")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("explorer.md:3"),
  });

  const description = 'Tests: the "hard" ones #1\n---';
  const create = ["profiles", "create", "reviewer", "--description", description, "--tools", "Read,Bash", "--role"];
  expect(await machine.json(...create, "Be kind.")).toMatchObject({ created: true });
  expect((await machine.muster(...create, "Be harsh.")).stderr).toContain('There is a profile "reviewer" already');
  expect((await machine.muster("profiles", "show", "reviewer")).stdout).toMatch(
    /description +Tests: the "hard" ones #1 ---\nsource +project\n[\s\S]*tools +Read, Bash\n\nBe kind.\n$/,
  );
  expect(existsSync(join(machine.home, "relay.json"))).toBe(false);
});

test("a plan with an unknown or unusable profile starts nothing", async () => {
  const machine = machineWith({
    ".muster/agents/away.md": profile("provider: codex"),
    ".muster/agents/keyed.md": profile("mcpServers:\n  db:\n    url: http://127.0.0.1/$" + "{DB_KEY}"),
  });
  const refusal = async (name) => {
    machine.write("plan.yaml", `tasks:\n  - id: a\n    prompt: Work\n    profile: ${name}\n`);
    const { code, stderr } = await machine.muster("run", "plan.yaml");
    expect(code).toBe(2);
    return stderr;
  };

  expect(await refusal("wroker")).toContain(
    'plan.yaml:4: tasks[0].profile: There is no profile "wroker". Did you mean "worker"?',
  );
  expect(await refusal("away")).toMatch(/plan.yaml:4: .*"codex" is not installed/);
  expect(await refusal("keyed")).toContain("needs the variable DB_KEY");
  machine.write(".muster/agents/steward.md", profile("lead: perhaps"));
  expect(await refusal("worker")).toContain("steward.md:2: lead");
  expect(existsSync(join(machine.home, "relay.json"))).toBe(false);
});

test("a lead reads profiles without their secrets, and adds one only to the home folder, under a free name", async () => {
  const machine = machineWith({
    ".claude/agents/hunter.md": subagent,
    ".muster/agents/broken.md": profile("mcpServers:\n  db:\n    command: db --key #hunter2"),
  });
  await machine.runPlan([{ id: "a", run: "true" }]);
  const lead = await attach(machine);
  const use = (action, input) => lead.attempt("relay_profile", { action, ...input });

  const { tools } = await lead.mcp.listTools();
  expect(JSON.stringify(tools.find(({ name }) => name === "relay_profile")).length).toBeLessThan(700);

  const answers = [await use("list"), await use("show", { name: "bug-hunter" }), await use("show", { name: "broken" })];
  expect(JSON.parse(answers[0].first).problems).toEqual([
    { name: "broken", problem: expect.stringContaining("broken.md:4") },
  ]);
  expect(JSON.parse(answers[1].first)).toMatchObject({ role: "Hunt bugs.", mcpServers: ["db"] });
  expect(answers[2].isError).toBe(true);
  expect(JSON.stringify(answers)).not.toContain("hunter2");

  const tester = { name: "tester", description: "Writes tests", role: "Test zebras.", tools: "Read, Bash" };
  expect(JSON.parse((await use("create", tester)).first)).toEqual({ name: "tester", created: true });
  expect(JSON.parse((await use("create", tester)).first)).toEqual({ name: "tester", created: false });
  expect(JSON.parse((await use("search", { query: "zebras" })).first).profiles).toMatchObject([
    { name: "tester", source: "home" },
  ]);

  for (const [change, refusal] of [
    [{ role: "Another." }, "already"],
    [{ name: "Reviewer" }, "already"],
    [{ name: "bug-hunter" }, "already"],
    [{ name: "broken" }, "already"],
    [{ name: "../out" }, "letters, digits"],
    [{ name: "free", approvalMode: "open" }, "Only the person"],
    [{ name: "free", mcpServers: { db: { command: "db" } } }, 'Unknown key "mcpServers"'],
  ]) {
    expect(await use("create", { ...tester, ...change })).toMatchObject({
      isError: true,
      text: expect.stringContaining(refusal),
    });
  }
  expect(readdirSync(join(machine.home, "agents"))).toEqual(["tester.md"]);
  expect(machine.git("status", "--porcelain")).toBe("");
  for (const file of readdirSync(machine.home).filter((name) => name.startsWith("muster.db"))) {
    expect(machine.read(join(machine.home, file))).not.toContain("hunter2");
  }
});

test("the profile that the docs show can be used as it is", async () => {
  const machine = machineWith({ ".muster/agents/migrator.md": exampleIn("profiles.md", "text") });

  expect(await machine.json("profiles", "show", "migrator")).toMatchObject({ provider: "codex", mcpServers: ["db"] });
});
