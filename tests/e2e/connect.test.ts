import { appendFileSync, existsSync, lstatSync, mkdirSync, statSync, symlinkSync } from "node:fs";
import { parse } from "jsonc-parser";
import { describe, expect, test } from "vitest";
import { allProviders, installAgents } from "../support/agents.ts";
import { inFullRun, isFullRun } from "../support/full-run.ts";
import { machineWith, program } from "../support/machine.ts";

const files = {
  claude: "home/.claude.json",
  codex: "home/.codex/config.toml",
  gemini: "home/.gemini/settings.json",
  opencode: "home/.config/opencode/opencode.jsonc",
  cursor: "home/.cursor/mcp.json",
};

async function setUp() {
  const machine = machineWith();
  const models = await installAgents(machine, allProviders);
  machine.env.GEMINI_CLI_TRUST_WORKSPACE = "true";
  const config = (client) => machine.read(machine.path(files[client]));
  const configure = (client, contents, options) => machine.write(machine.path(files[client]), contents, options);
  return { machine, models, config, configure };
}

function outcomes({ clients }) {
  return Object.fromEntries(clients.map(({ client, status }) => [client, status]));
}

function all(status) {
  return Object.fromEntries(Object.keys(files).map((client) => [client, status]));
}

test.runIf(isFullRun)(
  "connects every installed client, which confirms it, and disconnects them with their other entries intact",
  async () => {
    const { machine, config, configure } = await setUp();
    const mine = { command: "sh", args: ["-c", "exit"] };
    configure("claude", { mcpServers: { mine }, projects: { [machine.repository]: { hasTrustDialogAccepted: true } } });
    appendFileSync(machine.path(files.codex), '\n# My own\n[mcp_servers.mine]\ncommand = "sh" # a shell\n');
    configure(
      "gemini",
      `{\n  // My own\n  "privacy": { "usageStatisticsEnabled": false },\n  "mcpServers": { "mine": ${JSON.stringify(mine)} }\n}`,
    );
    configure("opencode", '{\n  "$schema": "https://opencode.ai/config.json",\n  // My own\n  "mcp": {\n  },\n}\n');
    configure("cursor", `{\n  "mcpServers": {\n    "mine": ${JSON.stringify(mine)} // My own\n  }\n}\n`);
    const before = Object.fromEntries(Object.keys(files).map((client) => [client, config(client)]));

    const connected = await machine.json("connect");
    expect(outcomes(connected)).toEqual(all("connected"));
    const confirmed = connected.clients.filter(({ message }) => /It reports: (. )?connected/i.test(message));
    expect(confirmed.map(({ client }) => client)).toEqual(["claude", "gemini", "opencode"]);
    for (const client of Object.keys(files)) expect(config(client)).toContain(program);
    expect(existsSync(`${machine.home}/relay.json`), "checking starts no relay").toBe(false);

    expect(outcomes(await machine.json("connect", "codex", "cursor"))).toEqual({
      codex: "unchanged",
      cursor: "unchanged",
    });

    expect(outcomes(await machine.json("disconnect"))).toEqual(all("disconnected"));
    for (const client of ["codex", "opencode", "cursor"]) expect(config(client)).toBe(before[client]);
    expect(JSON.parse(config("claude")).mcpServers).toEqual({ mine });
    expect(parse(config("gemini"))).toEqual(parse(before.gemini));
    expect(config("gemini")).toContain("// My own");
    expect(outcomes(await machine.json("disconnect"))).toEqual(all("unchanged"));
  },
);

test("leaves a file that does not parse alone, says so, and still connects the other clients", async () => {
  const { machine, config, configure } = await setUp();
  const broken = '{ "mcpServers": {\n  "mine": [';
  for (const client of ["claude", "codex", "gemini", "opencode"]) configure(client, broken);

  const { code, json } = await machine.muster("connect", ...Object.keys(files), "--json");

  expect(code).toBe(1);
  expect(outcomes(json)).toEqual({ ...all("failed"), cursor: "connected" });
  for (const { client, message } of json.clients.slice(0, 4)) {
    expect(message).toContain(files[client].replace("home/", ""));
    expect(config(client)).toBe(broken);
  }
  expect((await machine.muster("disconnect", "opencode")).code).toBe(1);
  expect(config("opencode")).toBe(broken);
});

test("replaces an earlier entry, keeps the variables that the person gave it, and saves no token", async () => {
  const { machine, config, configure } = await setUp();
  const earlier = { mcpServers: { muster: { command: "/gone/muster", args: ["mcp"], env: { MINE: "kept" } } } };
  for (const client of ["claude", "cursor"]) configure(client, earlier);
  configure("gemini", { ...earlier, privacy: { usageStatisticsEnabled: false } });
  appendFileSync(machine.path(files.codex), '[mcp_servers.muster]\ncommand = "/gone/muster"\nenv.MINE = "kept"\n');
  const env = { MUSTER_HOME: machine.path("other home"), MUSTER_TOKEN: "muster_secret" };
  const clients = ["claude", "codex", "gemini", "cursor"];

  const { code, stdout } = await machine.start(["connect", ...clients, "--tools", "agent-relay"], { env }).done;

  expect(code, stdout).toBe(0);
  expect(stdout).toContain("Not saved: MUSTER_TOKEN");
  for (const client of clients) {
    for (const text of ["--tools=agent-relay", env.MUSTER_HOME, "kept"]) expect(config(client)).toContain(text);
    expect(config(client)).not.toMatch(/gone|muster_secret/);
  }
});

test("says what is wrong when a client is unknown, is not installed, or none is", async () => {
  const machine = machineWith();

  expect(await machine.muster("connect", "claud")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Did you mean "claude"'),
  });
  expect((await machine.muster("connect", "codex")).stdout).toContain("npm install -g @openai/codex");
  expect((await machine.muster("connect")).stderr).toContain("No client that Muster knows is installed.");
});

test("fails the check when the configured command does not serve", async () => {
  const machine = machineWith();
  const env = { NODE_OPTIONS: "--require=/no/such/file.js" };
  machine.write(machine.path(files.cursor), { mcpServers: { muster: { command: "muster", env } } });

  const { code, stdout } = await machine.muster("connect", "cursor");

  expect(code).toBe(1);
  expect(stdout).toMatch(/listed no tools.*no\/such\/file/s);
});

describe("a settings file that Muster edits itself", () => {
  const layouts = {
    "a byte order mark, tabs and CRLF": '\ufeff{\r\n\t"mcpServers": {\r\n\t\t"mine": {"command":"a"}\r\n\t}\r\n}',
    "comments on every side":
      '// top\n{\n  "mcpServers": { // mine\n    /* a */ "a": {}, // b\n    // c\n  }\n} // end',
    "one line": '{"mcpServers":{"a":{"command":"a"}},"other":1.0}',
    "nothing but a comment among its servers": '{\n  "mcpServers": {\n    // none yet\n  }\n}\n',
  };

  test.each(Object.keys(layouts))("comes back byte for byte when it has %s", async (layout) => {
    const machine = machineWith();
    const file = machine.write(machine.path(files.cursor), layouts[layout]);

    await machine.json("connect", "cursor");
    const errors = [];
    const edited = machine.read(file);
    expect(parse(edited.replace("\ufeff", ""), errors, { allowTrailingComma: true }).mcpServers.muster).toBeDefined();
    expect(errors).toEqual([]);
    if (edited.includes("\r")) expect(edited).not.toMatch(/[^\r]\n|\n +/);

    await machine.json("disconnect", "cursor");
    expect(machine.read(file)).toBe(layouts[layout]);
  });

  test("loses only Muster's entry when that is the last", async () => {
    const machine = machineWith();
    const file = machine.write(machine.path(files.cursor), '{"mcpServers": {\n  "a": {}, // mine\n  "muster": {} }}');

    await machine.json("disconnect", "cursor");

    expect(machine.read(file)).toBe('{"mcpServers": {\n  "a": {} // mine\n   }}');
  });

  test("stays a link, and stays private", async () => {
    const machine = machineWith();
    const real = machine.write(machine.path("dotfiles/mcp.json"), "// nothing yet", { mode: 0o600 });
    mkdirSync(machine.path("home/.cursor"));
    symlinkSync(real, machine.path(files.cursor));

    await machine.json("connect");

    expect(lstatSync(machine.path(files.cursor)).isSymbolicLink()).toBe(true);
    expect(statSync(real).mode & 0o777).toBe(0o600);
    expect(machine.read(real)).toMatch(/^\/\/ nothing yet\n\{\n {2}"mcpServers": \{\n {4}"muster"/);
  });
});

test.each(["claude", ...inFullRun("codex")])(
  "a spawned %s agent has only a worker's tools after the person has connected",
  async (provider) => {
    const { machine, models, config, configure } = await setUp();
    await machine.json("connect", provider);
    // The person has also added Muster by hand, under another name.
    const byHand = { command: "node", args: [program, "mcp", "--tools=agent-relay"] };
    if (provider === "claude") {
      configure("claude", {
        mcpServers: { ...JSON.parse(config("claude")).mcpServers, relay: { ...byHand, alwaysLoad: true } },
      });
    } else {
      const entry = `command = "node"\nargs = ${JSON.stringify(byHand.args)}\nrequired = true\nomit_tools_from = ["deferred"]\n`;
      appendFileSync(machine.path(files.codex), `[mcp_servers.relay]\n${entry}`);
    }
    const server = provider === "codex" ? "muster_worker" : "muster";
    const model = models.of("a");

    const run = machine.startPlan([{ id: "a", provider, prompt: "Write a file" }]);
    const request = await Promise.race([model.sees(), run.done.then(({ stdout }) => stdout)]);

    expect(request).toContain(`mcp__${server}__relay_workspace_ready`);
    expect(request).not.toMatch(/relay_broadcast|relay_name|check_inbox/);
    await model.shell("echo a > a.txt");
    expect((await machine.json("agents")).agents.map(({ name }) => name)).toEqual(["a"]);
    await model.mcp("relay_workspace_ready", { summary: "Add a" }, server);
    await model.say("Handed in.");
    expect((await run.done).code).toBe(0);
  },
);
