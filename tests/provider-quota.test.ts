import { describe, expect, it } from "vitest";
import { homeConfig } from "../src/local/home-config.ts";
import { parseYaml } from "../src/local/yaml-file.ts";
import { claudeSamples, diagnoseClaude } from "../src/runner/providers/claude/quota.ts";
import { codexSamples, diagnoseCodex, latestOf } from "../src/runner/providers/codex/quota.ts";
import { diagnose, refusalOf, refusalRules } from "../src/runner/providers/refusals.ts";
import { exampleIn } from "./support/doc-examples.ts";

const now = Date.UTC(2030, 0, 1);
const [soon, later] = [now / 1000 + 3600, now / 1000 + 86_400];
const brief = (samples) => samples.map((each) => [each.window, each.utilization, Date.parse(each.resetsAt) / 1000]);

describe("Claude Code's rate_limit_event", () => {
  const unifiedWindows = {
    five_hour: { utilization: 0.3, resetsAt: soon, status: "allowed" },
    seven_day: { utilization: 0.83, resetsAt: later },
  };
  const overage = { overageStatus: "rejected", overageDisabledReason: "org_level_disabled", isUsingOverage: false };
  const rejected = { status: "rejected", resetsAt: later, rateLimitType: "seven_day", ...overage };
  const warning = { status: "allowed_warning", rateLimitType: "seven_day", utilization: 0.83, resetsAt: later };
  const fiveHours = ["5h", 0.3, soon];
  const week = ["7d", 0.83, later];

  it.each([
    [
      "both windows",
      { status: "allowed", resetsAt: soon, rateLimitType: "five_hour", unifiedWindows },
      [fiveHours, week],
    ],
    ["a warning with both windows", { ...warning, surpassedThreshold: 0.75, unifiedWindows }, [fiveHours, week]],
    ["a warning alone", warning, [week]],
    ["a refusal", rejected, [["7d", 1, later]]],
    ["a model's own window", { ...warning, rateLimitType: "seven_day_opus" }, [["7d-opus", 0.83, later]]],
    ["more than all of it", { ...warning, utilization: 1.02 }, [["7d", 1, later]]],
    ["no utilization", { status: "allowed", resetsAt: soon, rateLimitType: "five_hour", ...overage }, []],
    ["only a status", { status: "rejected" }, []],
    ["overage", { ...warning, rateLimitType: "overage" }, []],
    ["nonsense", { unifiedWindows: { five_hour: null, seven_day: { utilization: 0.5, resetsAt: 1e30 } } }, []],
    ["nothing", undefined, []],
  ])("is read with %s", (_, info, expected) => {
    expect(brief(claudeSamples(info, now))).toEqual(expected);
  });

  it("tells a spent window from throttling, which has the same code", () => {
    const words = "You've hit your weekly limit · resets 11am (UTC)";
    expect(refusalOf(diagnoseClaude("rate_limit", words, rejected))).toEqual({
      kind: "spent",
      until: "2030-01-02T00:00:00.000Z",
    });
    expect(diagnoseClaude("rate_limit", "API Error: Request rejected (429)", warning).cause).toBe("throttled");
    expect(diagnoseClaude("invalid_request", "Prompt is too long", rejected)).toBeUndefined();
  });
});

it("names Codex's windows by their length, and skips those that it leaves empty", () => {
  const limit = (windowDurationMins) => ({ usedPercent: 40, windowDurationMins, resetsAt: soon });
  const names = (limits) => codexSamples(limits, now).map(({ window }) => window);

  expect(names({ limitId: "codex", primary: limit(10_080), secondary: limit(299) })).toEqual(["7d", "5h"]);
  expect(names({ limitId: "codex_other", primary: limit(15), secondary: null })).toEqual(["15m-other"]);
  expect(names({ primary: null, secondary: { ...limit(300), resetsAt: null } })).toEqual([]);
});

it("takes Codex's lack of credit for a spent window only if one is full", () => {
  const causeAt = (usedPercent) => {
    const samples = codexSamples({ primary: { usedPercent, windowDurationMins: 300, resetsAt: soon } }, now);
    return diagnoseCodex("usageLimitExceeded", "Your workspace is out of credits.", samples);
  };
  expect(causeAt(100)).toEqual({ cause: "spent", until: soon * 1000 });
  expect(causeAt(40)).toEqual({ cause: "credit" });
});

it("keeps the reset of Codex's full window through an update that leaves it out", () => {
  const update = (usedPercent, windowDurationMins) =>
    codexSamples({ primary: { usedPercent, windowDurationMins, resetsAt: soon } }, now);
  const causeAfter = (next) =>
    diagnoseCodex("usageLimitExceeded", "Your workspace is out of credits.", latestOf(update(100, 300), next));

  expect(causeAfter(update(40, 10_080))).toEqual({ cause: "spent", until: soon * 1000 });
  expect(causeAfter(update(40, 300))).toEqual({ cause: "credit" });
});

describe("a provider's words", () => {
  it.each(refusalRules.flatMap(({ cause, samples }) => samples.map((words) => [cause, words])))(
    "mean %s in: %s",
    (cause, words) => expect(diagnose(words).cause).toBe(cause),
  );

  it.each([
    "prompt is too long: 200,401 tokens > 200,000",
    "429 tokens over",
    "500 Internal Server Error",
    "req-401-a",
  ])("are no refusal in: %s", (words) => expect(diagnose(words)).toBeUndefined());

  it.each([
    ["You have exhausted your capacity on this model. Your quota will reset after 32s.", "throttled", 32],
    ["You have exhausted your capacity on this model. Your quota will reset after 2h7m23s.", "spent", 7643],
    [
      "You exceeded your current quota, please check your plan and billing details. Please retry in 1.5s.",
      "throttled",
      1.5,
    ],
    ["Rate limit reached. Please try again in 250ms.", "throttled", 0.25],
    ["You've hit your usage limit. Try again in 1 day 2 hours 3 minutes.", "spent", 93_780],
  ])("give the wait in: %s", (words, cause, seconds) => {
    expect(diagnose(words, now)).toEqual({ cause, until: now + seconds * 1000 });
  });

  it("give a time of today as the end of that minute, in local time", () => {
    const at = (hours, minutes) => new Date(2030, 0, 1, hours, minutes).getTime();
    expect(diagnose("You’ve hit your usage limit. Try again at 3:05 PM.", at(9, 0)).until).toBe(at(15, 6));
  });
});

it("reads the quota settings in config.yaml as the docs write them", () => {
  const example = exampleIn("quota.md", "yaml");

  expect(parseYaml(example, "config.yaml", homeConfig).value.providers.claude.quota).toMatchObject({
    target: 0.9,
    weight: 1,
    windows: { "5h": { floor: 0 }, "7d": { floor: 0.15 } },
    notices: { samples: 3 },
  });
});
