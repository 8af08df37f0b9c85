// The real Claude Code and Codex, on their interactive screens, as a person starts them.

import { appendFileSync } from "node:fs";
import { expect, test } from "vitest";
import { installAgents } from "../support/agents.ts";
import { onRoster } from "../support/attached.ts";
import { checkpoint, machineWith } from "../support/machine.ts";
import { startTmux, tmuxProgram } from "../support/tmux.ts";

const claudeName = "claude-the-repos-cafe";
const codexName = "codex-the-repos-cafe";

/** The person has used both CLIs in this folder before, has connected them, and has allowed Muster's tools. */
async function setUp() {
  const machine = machineWith();
  const models = await installAgents(machine);
  machine.write(machine.path("home/.claude.json"), {
    hasCompletedOnboarding: true,
    customApiKeyResponses: { approved: ["dummy"] },
    projects: { [machine.repository]: { hasTrustDialogAccepted: true } },
  });
  machine.write(machine.path("home/.claude/settings.json"), {
    permissions: { allow: ["mcp__muster", "Bash"] },
  });
  await machine.json("connect");
  appendFileSync(
    machine.path("home/.codex/config.toml"),
    `default_tools_approval_mode = "approve"\n[projects."${machine.repository}"]\ntrust_level = "trusted"\n`,
  );
  return { machine, models };
}

test("Claude Code and Codex ask and answer, each woken from idle and each told of mail mid-turn", async ({ skip }) => {
  skip(!tmuxProgram && process.env.CI !== "true", "Install tmux to run this test.");
  const { machine, models } = await setUp();
  const [claude, codex] = [models.of("claude"), models.of("codex")];
  const open = startTmux(machine);
  const claudeScreen = open("claude", ["claude", "--permission-mode=manual"]);
  // Its daemon would copy the whole program into the scratch home, and outlive the test.
  const codexScreen = open("codex", ["codex", "--no-daemon"]);

  await expect.poll(() => onRoster(machine, claudeName)).toMatchObject({ online: true, wakeable: true });
  await expect.poll(() => onRoster(machine, codexName)).toMatchObject({ online: true, wakeable: false });

  await codexScreen.submit('You are "codex", one of two. Wait for questions.');
  expect(await codex.mcp("relay_inbox")).toContain(codexName);
  await codex.say("Waiting for questions.");
  await codexScreen.shows("Waiting for questions.");
  await expect.poll(() => onRoster(machine, codexName)).toMatchObject({ wakeable: true });

  await claudeScreen.submit('You are "claude", one of two. Ask Codex for the port.');
  await claude.mcp("relay_send_message", { to: codexName, body: "Which port does the API use?" });
  await claude.say("I have asked.");
  await claudeScreen.shows("I have asked.");

  const codexDoorbell = await codex.hears();
  expect(codexDoorbell).toContain(`mail for you from ${claudeName}`);
  expect(codexDoorbell).not.toContain("Which port");
  expect(await codex.mcp("relay_inbox")).toContain("Which port does the API use?");
  await codex.mcp("relay_send_message", { to: claudeName, body: "It uses 8443." });
  await codex.say("I have answered.");

  const claudeDoorbell = await claude.hears();
  expect(claudeDoorbell).toContain(`mail for you from ${codexName}`);
  expect(claudeDoorbell).not.toContain("8443");
  expect(await claude.mcp("relay_inbox")).toContain("It uses 8443.");

  // Claude Code hears the doorbell between any two tool calls.
  const build = checkpoint(machine, "build");
  const built = claude.shell(`sh ${machine.write(machine.path("build.sh"), build.command)}`);
  await build.reached();
  await machine.json("send", "--steer", claudeName, "Use the staging port.");
  build.open();
  let news = await built;
  while (!news.includes("mail for you from user")) news = await claude.shell("ls");
  expect(await claude.mcp("relay_inbox")).toContain("Use the staging port.");
  await claude.say("The port is 8443, on staging.");
  await claudeScreen.shows("The port is 8443, on staging.");

  // Codex keeps a doorbell for the end of its turn, and until then hears of mail only from Muster's own tools.
  await codexScreen.submit("Now see who is here.");
  await codex.hears();
  await machine.json("send", "--steer", codexName, "Leave the API alone.");
  expect(await codex.mcp("relay_mail", { action: "agents" })).toContain("Unread mail: 1");
  expect(await codex.mcp("relay_inbox")).toContain("Leave the API alone.");
  await codex.say("I will leave it alone.");
  await codexScreen.shows("I will leave it alone.");

  await claudeScreen.submit("/exit");
  await expect.poll(() => onRoster(machine, claudeName)).toMatchObject({ online: false });
  expect(await onRoster(machine, `${claudeName}-2`)).toBeUndefined();
  expect(await onRoster(machine, `${codexName}-2`)).toBeUndefined();
});
