import { readdirSync, rmSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { installAgents, providers } from "../support/agents.ts";
import { isFullRun } from "../support/full-run.ts";
import { machineWith, statuses } from "../support/machine.ts";

/** The marked words in the request that waits for a reply, in their order. */
async function marksSeenBy(model) {
  return (await model.sees()).match(/(?<=MARK-)\w+/g);
}

const hunter = `---
name: hunter
model: claude-haiku-4-5
tools: Read, Bash(git log:*)
mcpServers:
  - mine: { command: node, args: ["\${MY_SERVER}"] }
---
MARK-role
`;

test("every provider gets its role and each file of guidance once, and keeps the role when the file is gone", async () => {
  const machine = machineWith({
    "AGENTS.md": "MARK-agents See @docs/style.md and `@docs/quoted.md`.\n",
    "CLAUDE.md": "@AGENTS.md\n",
    ".claude/CLAUDE.md": "\ufeffMARK-dotclaude\r\n",
    "docs/style.md": "MARK-imported @../AGENTS.md @../../outside.md",
    "docs/quoted.md": "MARK-quoted",
    ".claude/agents/hunter.md": hunter,
  });
  const models = await installAgents(machine);
  machine.write("AGENTS.md", `${machine.read("AGENTS.md")}An edit that is not committed.\n`);
  machine.write("MUSTER.md", "MARK-untracked");
  machine.write(machine.path("outside.md"), "MARK-outside");
  machine.write(machine.path("AGENTS.md"), "MARK-parent\n");
  machine.write(machine.path("MUSTER.md"), "MARK-parent\r\n");
  symlinkSync("AGENTS.md", machine.path("CLAUDE.md"));
  machine.write(join(machine.home, "AGENTS.md"), "MARK-home");
  machine.write(join(machine.home, "CLAUDE.md"), "MARK-homeclaude");

  machine.env.MY_SERVER = resolve(import.meta.dirname, "../support/personal-mcp-server.js");

  const tasks = providers.map((provider) => ({ id: provider, provider, prompt: "Work" }));
  const run = machine.startPlan({ approvalMode: "open", tasks }, "--profile", "hunter", "--wait");
  const all = ["role", "home", "homeclaude", "parent", "agents", "imported", "untracked", "dotclaude"];
  for (const provider of providers) {
    expect((await marksSeenBy(models.of(provider))).sort()).toEqual(all.toSorted());
    expect(await models.of(provider).sees()).toMatch(/one of several agents.*MARK-role/);
  }
  expect(await marksSeenBy(models.of("codex"))).toEqual([...all.filter((mark) => mark !== "agents"), "agents"]);
  const { model, tools } = models.of("claude").requests[0].body;
  expect(model).toBe("claude-haiku-4-5");
  expect(tools.map(({ name }) => name).filter((name) => /^(Read|Bash|Write|Edit)$/.test(name))).toEqual([
    "Bash",
    "Read",
  ]);
  expect(models.of("codex").requests[0].body.model).toMatch(/^gpt/);

  rmSync(join(machine.repository, ".claude/agents"), { recursive: true });
  await machine.json("down");
  await machine.json("up");
  for (const provider of providers) {
    expect((await marksSeenBy(models.of(provider))).sort()).toEqual(all.toSorted());
    expect(await models.of(provider).mcp("lookup", {}, "mine")).toContain("the answer from my own server");
    await models.of(provider).finish("Nothing to change");
  }
  expect(statuses(await run.done)).toEqual({ claude: "done", codex: "done" });
  expect(readdirSync(join(machine.home, "pinned-profiles"))).toEqual([]);
});

test.runIf(isFullRun)(
  "a long AGENTS.md arrives whole, guidance is cut with a note, and a reviewer has the person's role for it",
  async () => {
    const filler = (kibibytes) => `${"é".repeat(511)}.\n`.repeat(kibibytes);
    const machine = machineWith({
      "AGENTS.md": `MARK-head\n${filler(33)}MARK-tail\n`,
      ".muster/agents/reviewer.md": "---\ntools: Read\n---\nMARK-reviewer",
      ".muster/agents/writer.md":
        "---\nprovider: codex\nmodel: gpt-unused\neffort: low\napprovalMode: read-only\n---\nMARK-writer",
    });
    const models = await installAgents(machine);
    machine.write(join(machine.home, "MUSTER.md"), `MARK-kept\n${filler(70)}MARK-cut`);

    const task = {
      id: "a",
      prompt: "Work",
      profile: "writer",
      model: "gpt-6-luna",
      approvalMode: "guarded",
      review: "claude",
    };
    const run = machine.startPlan([task]);
    const author = models.of("a");
    expect((await marksSeenBy(author)).sort()).toEqual(["head", "kept", "tail", "writer"]);
    expect(author.requests[0].body).toMatchObject({ reasoning: { effort: "low" }, model: "gpt-6-luna" });
    await author.create("MUSTER.md", "MARK-planted\n");
    await author.finish("Add guidance");

    const reviewer = models.of("a-review");
    expect((await marksSeenBy(reviewer)).sort()).toEqual(["head", "kept", "reviewer", "tail"]);
    expect(await reviewer.sees()).not.toMatch(/mcp__muster__(shell|job_)/);
    await reviewer.mcp("relay_workspace_ready", { verdict: "approve" });
    await reviewer.say("Done.");
    expect(statuses(await run.done)).toMatchObject({ a: "landed" });
    expect((await machine.muster("logs", "a")).stdout).toContain(
      "MUSTER.md is cut short: the guidance is over 64 KiB.",
    );
  },
);
