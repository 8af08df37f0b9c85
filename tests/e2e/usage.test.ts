// The ledger against what the model server really served. Every reply has 1,000 tokens of input and 100 of output.

import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { installAgents } from "../support/agents.ts";
import { inFullRun } from "../support/full-run.ts";
import { isAlive, machineWith } from "../support/machine.ts";

/** `each` is the cost of one reply, of whose input 600 tokens were read from the cache. */
const cases = [
  { name: "Claude Code", provider: "claude", model: "claude-opus-5-6", written: 100, each: 0.00382 },
  ...inFullRun({
    name: "Claude Code with no API key",
    provider: "claude",
    model: "claude-opus-5-6",
    written: 100,
    each: 0.00382,
    env: { ANTHROPIC_API_KEY: "", ANTHROPIC_AUTH_TOKEN: "dummy" },
  }),
  { name: "Codex", provider: "codex", model: "gpt-6-sol", written: 100, each: 0.00197, isEstimate: true },
  ...inFullRun(
    { name: "OpenCode", provider: "opencode", model: "scripted/other", written: 0, each: 0.014 },
    { name: "Gemini CLI", provider: "gemini", model: "gemini-2.5-pro", written: 0, each: 0.001575, isEstimate: true },
  ),
];

function pidOfAgent(machine) {
  const folder = join(machine.home, "processes");
  const records = readdirSync(folder).filter((file) => file.endsWith(".json"));
  return records.map((file) => JSON.parse(machine.read(join(folder, file))).leader?.pid).find(isAlive);
}

test.each(cases)("counts each request of $name once, whatever becomes of its turn", async (given) => {
  const { provider, written, each, isEstimate, env } = given;
  const machine = machineWith();
  const model = (await installAgents(machine, [provider])).of("a");
  Object.assign(machine.env, env);
  model.cache = { read: 600, written };

  const total = async () => (await machine.client().call("usage.get", {})).total;
  const tokens = () => total().then(({ inputTokens, outputTokens }) => inputTokens + outputTokens);
  const act = (action, message?) => machine.client().call("agents.act", { agentId: "a", action, message });
  const turnEnds = (lastOutcome) =>
    expect
      .poll(() => machine.client().call("agents.get", { agentId: "a" }))
      .toMatchObject({ state: "idle", lastOutcome });
  let replies = 0;

  async function serve(reply) {
    await reply;
    replies += 1;
    await expect.poll(tokens).toBe(1100 * replies);
  }

  await machine.json(
    "spawn",
    "Look",
    "--label=a",
    `--provider=${provider}`,
    `--model=${given.model}`,
    "--lifecycle=persistent",
  );
  await serve(model.shell("ls"));
  await serve(model.say("Seen."));
  await turnEnds("succeeded");
  expect(await total()).toMatchObject({
    turns: 1,
    inputTokens: 2000,
    cachedTokens: 1200,
    cacheWriteTokens: 2 * written,
    costUsd: expect.closeTo(2 * each, 8),
    estimatedUsd: expect.closeTo(isEstimate ? 2 * each : 0, 8),
  });

  if (provider === "opencode") {
    const args = execFileSync("ps", ["-ww", "-o", "args=", "-p", String(pidOfAgent(machine))], { encoding: "utf8" });
    const withNoPassword = await fetch(`http://127.0.0.1:${/--port=(\d+)/.exec(args)[1]}/session`);
    expect(withNoPassword.status).toBe(401);
  }

  await act("inject", "Look again");
  await serve(model.shell("ls -a"));
  process.kill(-pidOfAgent(machine), "SIGKILL");
  await turnEnds("interrupted");

  await act("resume", "Go on");
  await serve(model.shell("ls -l"));
  await act("interrupt");
  await turnEnds("cancelled");

  await act("resume", "Go on");
  await serve(model.say("Seen again."));
  await turnEnds("succeeded");

  if (provider !== "gemini") {
    await act("compact");
    await serve(model.say("<summary>It has looked.</summary>"));
    await turnEnds("succeeded");
  }

  await act("clearContext");
  await act("inject", "Start afresh");
  if (provider === "claude") {
    await model.tool("Agent", { description: "Look", prompt: 'You are "a", one of the helpers.' });
    await model.shell("ls");
    // With no API key, the output of a subagent is counted only when the turn ends.
    await expect.poll(tokens).toBe(1100 * (replies + 2) - (env ? 99 : 0));
    await model.say("The subagent has looked.");
    replies += 3;
  }
  await serve(model.say("Done."));
  await turnEnds("succeeded");

  const { rows } = await machine.json("usage", "--by=provider,model,agent");
  expect(rows).toMatchObject([{ provider, model: given.model, agent: "a", unpricedTokens: 0, unmeteredTurns: 0 }]);
  expect(await tokens()).toBe(1100 * replies);
  const csv = (await machine.muster("usage", "--by=model", "--csv")).stdout;
  expect(csv).toMatch(new RegExp(`^model,turns,inputTokens,.*\\n"${given.model}",\\d+,\\d+,.*\\n$`));
  // With no API key, Claude Code never prices the turn that was killed.
  const mark = isEstimate || env ? "~" : "";
  expect((await machine.muster("usage")).stdout).toMatch(new RegExp(`^total .* ${mark}\\$0\\.\\d\\d$`, "m"));
  // Gemini CLI does not say what was cached in a turn that is cut off.
  expect(rows[0].costUsd).toBeCloseTo(provider === "gemini" ? (replies - 2) * each + 2 * 0.001375 : replies * each, 8);
});
