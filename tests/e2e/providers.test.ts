import { appendFileSync } from "node:fs";
import { resolve } from "node:path";
import { describe, expect, test } from "vitest";
import { agentCli, installAgents, providers } from "../support/agents.ts";
import { isFullRun } from "../support/full-run.ts";
import { eventually, machineWith, statuses } from "../support/machine.ts";
import { shareServices } from "../support/shared-services.ts";

const shared = shareServices();

describe.each(providers)("%s", (provider) => {
  async function setUp(files?, newMachine = shared.machineWith) {
    const machine = newMachine(files);
    return { machine, models: await installAgents(machine, [provider]) };
  }

  test.runIf(isFullRun || provider === "claude")(
    "takes tasks typed on the command line when it is the one installed, and Muster says so",
    async () => {
      const { machine, models } = await setUp();
      const run = machine.start(["run", "Add a greeting", "Add a greeting", "--wait"]);

      for (const agent of ["add-a-greeting", "add-a-greeting-2"]) {
        await models.of(agent).create(`${agent}.txt`, "hello\n");
        await models.of(agent).finish(`Greet from ${agent}`);
      }
      const { code, stdout } = await run.done;

      expect(code).toBe(0);
      expect(stdout).toContain(`Using ${provider}`);
      expect(stdout).toMatch(/✓ add-a-greeting-2 +landed +[0-9a-f]{7} +\d+s +3\.3K tokens +~?\$0\.\d\d +Greet from/);
      expect(stdout).toContain(
        `Paid by ${provider}: ${provider === "claude" ? "API key (ANTHROPIC_API_KEY)" : "scripted"}`,
      );
      expect(machine.subjects()).toEqual(["Greet from add-a-greeting-2", "Greet from add-a-greeting", "Start"]);

      const transcript = (await machine.muster("logs", "add-a-greeting")).stdout;
      expect(transcript).toMatch(
        /> Add a greeting\n[\s\S]*\$ (Write|Edit) add-a-greeting.txt\n[\s\S]*\$ relay_workspace_ready/,
      );
      expect(transcript).toContain("gate: sh check.sh");
    },
  );

  test.runIf(isFullRun || provider === "claude")(
    "is reminded once, then its last words reach the person, whose answer resumes it",
    async () => {
      const { machine, models } = await setUp();
      const model = models.of("a");
      const run = machine.startPlan([{ id: "a", prompt: "Pick a colour" }]);

      await model.say("Hmm.");
      expect(await model.hears()).toContain("without handing in");
      await model.say("Red or blue?");

      const stuck = await run.done;
      expect(stuck.code).toBe(3);
      expect(stuck.json.tasks).toMatchObject([{ status: "blocked", reason: expect.stringContaining("Red or blue?") }]);
      expect(model.requests).toHaveLength(2);

      await machine.json("approve", stuck.json.requests[0].id, "Blue, please");
      expect(await model.hears()).toContain("Blue, please");
      expect((await model.sees()).match(/Pick a colour/g)).toHaveLength(1);
      await model.finish("Nothing to change");
      expect(statuses(await machine.muster("wait", "--json"))).toEqual({ a: "done" });
    },
  );

  test.runIf(isFullRun || provider === "claude")(
    "stops at a refused key with the fix, and goes on in the environment of the shell that retries",
    async () => {
      const { machine, models } = await setUp({}, machineWith);
      const model = models.of("a");
      const relent = model.refuse(401, { type: "authentication_error", message: "invalid x-api-key" });

      const refused = await machine.runPlan([{ id: "a", prompt: "Write the file" }]);
      expect(refused.code).toBe(3);
      expect(refused.json.requests[0].title).toMatch(
        new RegExp(`^${provider}: .*401.* Run \`${provider} (auth )?login\``),
      );
      expect(model.requests.length).toBeLessThanOrEqual(2);

      relent();
      const retry = machine.start(["retry", "--json"], { env: { FIXED: "the new shell" } });
      expect(await model.sees()).toContain("Write the file");
      expect(await model.shell("sh check.sh && echo $FIXED", {})).toContain("the new shell");
      await model.finish("Nothing to change");
      expect((await retry.done).code).toBe(0);
    },
  );

  test.runIf(isFullRun || provider === "claude")(
    "parks at a usage limit without spending an attempt or another request, and goes on once it is lifted",
    async () => {
      const { machine, models } = await setUp({}, machineWith);
      const model = models.of("a");
      machine.env.CLAUDE_CODE_MAX_RETRIES = "0";
      const relent = model.refuse(429, {
        type: provider === "claude" ? "rate_limit_error" : "usage_limit_reached",
        message: provider === "claude" ? "You have reached your usage limit" : "Limit reached",
      });

      const run = machine.startPlan([{ id: "a", prompt: "Write the file" }]);
      const why = async () => (await machine.muster("why", "a")).stdout;
      await expect.poll(why, { interval: 500 }).toContain(`parked: ${provider} has reached its usage limit.`);
      expect(model.requests).toHaveLength(1);

      relent();
      await machine.json("quota", "unblock", provider);
      expect(await model.sees()).toContain("Write the file");
      await model.finish("Nothing to change");
      expect(await run.done).toMatchObject({ code: 0, json: { tasks: [{ status: "done", returns: 0 }] } });
    },
  );

  test("keeps the person's own MCP server and instructions, and writes nothing to their config", async () => {
    const { machine, models } = await setUp({
      "muster.yaml": "gate: sh check.sh\nallow: [mcp__mine__*]\n",
      [provider === "claude" ? "CLAUDE.md" : "AGENTS.md"]: "Always write in limericks.\n",
    });
    const server = { command: "node", args: [resolve(import.meta.dirname, "../support/personal-mcp-server.js")] };
    const config = machine.path(provider === "claude" ? "home/.claude.json" : "home/.codex/config.toml");
    if (provider === "claude") machine.write(config, { mcpServers: { mine: { ...server, alwaysLoad: true } } });
    else
      appendFileSync(
        config,
        `[mcp_servers.mine]\ncommand = "node"\nargs = ${JSON.stringify(server.args)}\nrequired = true\n`,
      );
    const before = machine.read(config);

    const run = machine.startPlan([{ id: "a", prompt: "Look it up" }]);
    expect(await models.of("a").sees()).toContain("Always write in limericks.");
    expect(await models.of("a").mcp("lookup", {}, "mine")).toContain("the answer from my own server");
    await models.of("a").finish("Found it");

    expect((await run.done).code).toBe(0);
    // Claude Code keeps notes of its own in the same file.
    if (provider === "claude")
      expect(JSON.parse(machine.read(config)).mcpServers).toEqual(JSON.parse(before).mcpServers);
    else expect(machine.read(config)).toBe(before);
  });

  test.runIf(isFullRun)("is stopped at its timeout, and its successor inherits the work", async () => {
    const { machine, models } = await setUp();
    const run = machine.startPlan([{ id: "a", prompt: "Write two files", timeout: "15s" }]);
    await models.of("a").create("first.txt", "one\n");

    const { code, json } = await run.done;
    expect(code).toBe(1);
    expect(json.tasks).toMatchObject([{ status: "failed", reason: expect.stringContaining("timed out after 15s") }]);
    expect(json.tasks[0].usage.inputTokens).toBeGreaterThanOrEqual(1000);
    expect(machine.git("show", `${json.tasks[0].savedRef}:first.txt`)).toBe("one");

    const retry = machine.start(["retry", "a", "--json"]);
    expect(await models.of("a-2").hears()).toMatch(/Write two files[\s\S]*earlier attempt/);
    await models.of("a-2").create("second.txt", "two\n");
    await models.of("a-2").finish("Write two files");
    expect((await retry.done).code).toBe(0);
    expect(machine.read("first.txt") + machine.read("second.txt")).toBe("one\ntwo\n");
  });

  test("that will not start stops its task, in its own words", async () => {
    const { machine } = await setUp({}, machineWith);
    const settings = { command: agentCli(provider), args: ["--no-such-flag"] };
    machine.write(`${machine.home}/config.yaml`, { providers: { [provider]: settings } });

    machine.startPlan([{ id: "a", prompt: "Write the file" }]);
    const request = await eventually(async () => (await machine.requests())[0]);
    expect(request.title).toContain(`The provider "${provider}" did not start`);
    expect(request.detail).toMatch(/(unknown option|unexpected argument) '--no-such-flag'/);
  });
});

test("Claude Code's question becomes a request, and gets the person's words as its answer", async () => {
  const machine = shared.machineWith();
  const model = (await installAgents(machine, ["claude"])).of("a");
  machine.startPlan([{ id: "a", prompt: "Pick a database" }], "--wait");

  const options = ["SQLite", "PostgreSQL"].map((label) => ({ label, description: label }));
  const reply = model.tool("AskUserQuestion", {
    questions: [{ question: "Which database?", header: "Database", options, multiSelect: false }],
  });
  const request = await eventually(async () => (await machine.requests())[0]);
  expect(request).toMatchObject({
    kind: "question",
    title: "Which database?",
    detail: expect.stringContaining("- SQLite"),
  });

  expect((await machine.muster("approve", request.id)).code).toBe(2);
  await machine.json("approve", request.id, "Neither: use files");
  expect(await reply).toContain("Neither: use files");
});
