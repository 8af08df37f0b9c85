import { resolve } from "node:path";
import { expect, test } from "vitest";
import { installAgents } from "../support/agents.ts";
import { isFullRun } from "../support/full-run.ts";
import { eventually, machineWith } from "../support/machine.ts";

const hour = 3_600_000;
const inHours = (hours) => Math.ceil(Date.now() / 60_000) * 60_000 + hours * hour;
const iso = (time) => new Date(time).toISOString();

/** The refusal of the first turn of each task, once all of them have had one. */
async function firstRefusals(machine, tasks) {
  const ends = await eventually(async () => {
    const { events } = await machine.client().call("activity.list", { after: "0", limit: 1000 });
    const first = tasks.map(({ id }) => events.find(({ type, taskId }) => type === "turn.ended" && taskId === id));
    return first.every(Boolean) && first;
  });
  return Object.fromEntries(ends.map(({ taskId, data }) => [taskId, data.refusal ?? data.text]));
}

test("Codex's quota headers change its band, and its usage limit blocks it until the person lifts that", async () => {
  const machine = machineWith();
  const model = (await installAgents(machine)).of("a");
  const [resetsAt, weekResetsAt] = [inHours(2), inHours(100)];
  const report = (utilization) =>
    model.reportQuota({ "5h": { utilization, resetsAt }, "7d": { utilization: 0.25, resetsAt: weekResetsAt } });
  const codex = async () => (await machine.client().call("quota.list", {})).accounts[0];
  const tasks = [{ id: "a", provider: "codex", prompt: "Write the file" }];

  await machine.json("up");
  expect((await machine.muster("quota")).stdout).toContain("codex: unknown");

  report(0.1);
  await machine.runPlan(tasks, "--detach");
  await model.shell("true");
  await expect.poll(codex).toMatchObject({
    provider: "codex",
    band: "prefer",
    windows: [
      { window: "5h", utilization: 0.1, resetsAt: iso(resetsAt) },
      { window: "7d", utilization: 0.25, resetsAt: iso(weekResetsAt) },
    ],
  });

  report(0.8);
  await model.shell("true");
  await expect.poll(codex).toMatchObject({ band: "hardAvoid", blockedUntil: null });
  const { stdout } = await machine.muster("quota");
  expect(stdout).toMatch(
    /codex: hardAvoid\n {2}5h {2}█{16}▒{4} +80% +\+[\d.]+%\/h, runs out in .* resets .* \(in [12]h/,
  );
  expect(stdout).toMatch(/7d {2}█{5}·{15} +25% +idle +resets .* \(in 4d 4h\)\nclaude: unknown/);
  expect((await machine.muster("targets")).stdout).toMatch(/codex +hardAvoid +Nearly spent: .* 5h is at 80%/);

  report(1);
  model.refuseAs("spent", resetsAt);
  expect(await firstRefusals(machine, tasks)).toEqual({ a: { kind: "spent", until: iso(resetsAt) } });
  expect((await machine.json("quota")).accounts).toMatchObject([
    { provider: "codex", blockedUntil: iso(resetsAt), windows: [{ utilization: 1 }, {}] },
    { provider: "claude", band: "normal", known: false },
  ]);
  await expect.poll(async () => (await machine.muster("inbox")).stdout).toContain("codex refused a turn for quota");

  await machine.json("cancel");
  expect((await machine.muster("quota", "unblock", "codx")).stderr).toContain('"codex"');
  expect(await machine.json("quota", "unblock", "Codex")).toEqual({ wasBlocked: true });
  await machine.json("quota", "forget", "codex");
  expect((await machine.muster("quota", "list", "codex")).stdout).toMatch(/^codex: unknown[^\n]*\n$/);
});

test.runIf(isFullRun)("tells throttling from a spent window, a refused key and an empty account", async () => {
  const machine = machineWith();
  const models = await installAgents(machine, ["claude", "codex", "gemini"]);
  machine.env.CLAUDE_CODE_MAX_RETRIES = "0";
  // An entry of its own, so that its block holds up no other task.
  machine.write(machine.path("home/.muster/config.yaml"), { providers: { other: { extends: "codex" } } });

  const resetsAt = inHours(50);
  const cases = [
    ...["claude", "codex"].flatMap((provider) => ["throttled", "noCredit", "badKey"].map((why) => [provider, why])),
    ["other", "spent"],
    ["gemini", "spent"],
  ];
  const tasks = cases.map(([provider, why]) => {
    const id = `${provider}-${why.toLowerCase()}`;
    models.of(id).refuseAs(why, resetsAt);
    return { id, provider, prompt: "Write the file" };
  });
  await machine.runPlan({ concurrency: tasks.length, tasks }, "--detach");

  expect(await firstRefusals(machine, tasks)).toEqual({
    "claude-throttled": { kind: "throttled" },
    "claude-nocredit": { kind: "login" },
    "claude-badkey": { kind: "login" },
    "codex-throttled": { kind: "throttled" },
    "codex-nocredit": { kind: "login" },
    "codex-badkey": { kind: "login" },
    "other-spent": { kind: "spent", until: iso(resetsAt + 60_000) },
    "gemini-spent": { kind: "spent", until: expect.any(String) },
  });
  const requests = await machine.requests();
  expect(
    requests
      .filter(({ title }) => title.includes("Add credit"))
      .map(({ taskId }) => taskId)
      .sort(),
  ).toEqual(["claude-nocredit", "codex-nocredit"]);
  const { accounts } = await machine.json("quota");
  expect(accounts.filter(({ blockedUntil }) => blockedUntil).map(({ provider }) => provider)).toEqual([
    "gemini",
    "other",
  ]);
});

test("a Claude subscriber's recorded events give its windows and block it until the reset", async () => {
  const machine = machineWith();
  const resetsAt = inHours(30);
  const command = resolve(import.meta.dirname, "../support/spent-subscriber.js");
  const claude = {
    command,
    env: { RESETS_AT: String(resetsAt / 1000) },
    quota: { windows: { "5h": { target: "10%" } } },
  };
  machine.write(machine.path("home/.muster/config.yaml"), { providers: { claude } });
  const tasks = [{ id: "a", provider: "claude", prompt: "Write the file" }];
  await machine.runPlan(tasks, "--detach");

  expect(await firstRefusals(machine, tasks)).toEqual({ a: { kind: "spent", until: iso(resetsAt) } });
  const [account] = (await machine.json("quota")).accounts;
  expect(account.blockedUntil).toBe(iso(resetsAt));
  expect(account.windows).toMatchObject([
    { window: "5h", utilization: 0.2, slack: -0.1 },
    { window: "7d", utilization: 1 },
  ]);
});
