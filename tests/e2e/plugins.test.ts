import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { allProviders, builtinEntry, installAgents } from "../support/agents.ts";
import { isFullRun } from "../support/full-run.ts";
import { httpHost, stdioHost } from "../support/host.ts";
import { joinRunner } from "../support/joined-runner.ts";
import { eventually, isAlive, machineWith } from "../support/machine.ts";
import { inFolder, notesPlugin, serverWith } from "../support/plugins.ts";

const example = resolve(import.meta.dirname, "../../examples/plugins/flaky-tests");
const longName = `issues.search/${"everywhere".repeat(6)}`;

const skill = "---\nname: notes\ndescription: ABOUT-notes\n---\nBODY-notes\n";
const tool = { description: "A tool", ask: false };
const deskPlugin = {
  "muster-plugin.yaml": {
    name: "Desk",
    main: "desk.mjs",
    tools: { crash: tool, relay_inbox: tool, add_note: tool },
    mcpServers: {
      "help-desk": { command: "node", args: ["$" + "{MUSTER_PLUGIN}/server.mjs"], env: { TEAM: "$" + "{TEAM:-ops}" } },
    },
    hooks: { beforeTool: { tools: "*__close", run: 'cat "$MUSTER_HOOKS/reason"; exit 1' } },
  },
  "desk.mjs": `
    export const crash = () => { console.log("Out of paper"); process.exit(7); };
    export const relay_inbox = () => "NOT-MUSTERS";
    export const add_note = relay_inbox;`,
  "server.mjs": serverWith("get-ticket", "close", longName),
  reason: "Only people close tickets.",
};

const repositorysPlugins = {
  ...inFolder(".muster/plugins/a-notes", notesPlugin),
  ...inFolder(".muster/plugins/desk", deskPlugin),
};

async function withBuiltin(machine, config = {}) {
  const models = await installAgents(machine, []);
  const providers = { builtin: builtinEntry(models, "openai") };
  machine.write(join(machine.home, "config.yaml"), { providers, ...config });
  return models;
}

test.each(isFullRun ? allProviders : ["claude"])(
  "%s has the tools of a repository's trusted plugins, and goes on when one crashes",
  async (provider) => {
    const machine = machineWith({
      ...repositorysPlugins,
      "muster.yaml": { gate: "true", allow: ["help_desk__get_ticket"] },
    });
    const model = (await installAgents(machine, [provider])).of("a");
    expect(await machine.json("plugin", "list")).toMatchObject({
      plugins: [],
      warning: expect.stringContaining("muster trust"),
    });
    expect((await machine.muster("trust", "--yes")).stdout).toMatch(
      /desk \(repository\).*MCP server +help-desk: node/s,
    );
    machine.write(".muster/plugins/a-notes/tools.mjs", "throw new Error('Not trusted')");
    const run = machine.startPlan([{ id: "a", prompt: "Help" }], "--wait");

    const [shortened] = (await model.sees()).match(/help_desk__issues_search_\w+/);
    expect(shortened).toHaveLength(44);
    expect(await model.mcp("add_note", { text: "One" })).toContain("There are 1 notes.");
    expect(await model.mcp("relay_inbox")).not.toContain("NOT-MUSTERS");
    expect(await model.mcp("help_desk__get_ticket")).toContain("get-ticket for ops");
    expect(await model.mcp("help_desk__close")).toContain("Only people close tickets.");

    const asked = model.mcp(shortened);
    const request = await eventually(async () => (await machine.requests())[0]);
    expect(request.title).toContain(`Use ${shortened}`);
    await machine.client().call("requests.answer", { requestId: request.id, decision: "approved" });
    expect(await asked).toContain(`${longName} for ops`);

    expect(await model.mcp("crash")).toMatch(/The plugin desk exited with code 7.*Out of paper/s);
    expect(await model.mcp("crash")).toContain("The tool crash has been taken away.");
    expect(await model.mcp("help_desk__get_ticket")).toContain("get-ticket for ops");
    await model.finish("Helped");

    const { code, stderr } = await run.done;
    expect(code).toBe(0);
    expect(stderr).toContain("The tool relay_inbox of the plugin desk is left out");
    expect(stderr).toContain("The plugin desk exited with code 7");
  },
);

test("a plugin's tools go to its profiles, which need allowing or an agent that was started for it", async () => {
  const machine = machineWith();
  const models = await withBuiltin(machine);
  const [boss, stranger, hunter] = ["boss", "stranger", "hunter"].map(models.of);
  await machine.json("plugin", "add", example);
  machine.write(machine.path("notes/SKILL.md"), skill);
  machine.write(machine.path("notes/more/steps.md"), "One, two.");
  await machine.json("skill", "add", machine.path("notes"));

  const notAllowed = "plugins.flaky-tests.allowProfiles";
  expect((await machine.muster("profiles")).stdout).toMatch(/flake-hunter +plugin flaky-tests, not allowed/);
  expect((await machine.muster("run", "deflake", "--input", "command=true")).stderr).toContain(notAllowed);
  expect((await machine.muster("spawn", "--plugin", "flaky-test", "Go")).stderr).toContain(
    'Did you mean "flaky-tests"?',
  );

  const delegation = { prompt: "Hunt", profile: "flake-hunter", label: "hunter" };
  await machine.json("spawn", "--profile=lead", "--label=stranger", "Lead");
  expect(await stranger.sees()).toContain("delegate to an agent with the profile flake-hunter");
  expect(await stranger.sees()).not.toContain("repeat_test");
  expect(await stranger.tool("relay_spawn_agent", delegation)).toContain(notAllowed);
  expect(await stranger.tool("relay_spawn_agent", { ...delegation, plugin: "flaky-tests" })).toContain("only a person");

  expect(await stranger.sees()).toContain("notes: ABOUT-notes");
  expect(await stranger.tool("guide", { name: "notes" })).toMatch(/BODY-notes.*more\/steps.md/s);
  expect(await stranger.tool("guide", { name: "notes", file: "more/steps.md" })).toContain("One, two.");
  const [skillFolder] = (await stranger.tool("guide", { name: "notes" })).match(/\/\S+\/skills\/notes/);
  expect(await stranger.tool("read", { path: `${skillFolder}/SKILL.md` })).toContain("BODY-notes");
  expect(await stranger.tool("read", { path: `${skillFolder}/../../../../relay.json` })).toContain("leads outside");

  await machine.json("spawn", "--plugin=flaky-tests", "--approval-mode=open", "--label=boss", "Lead");
  await boss.tool("relay_spawn_agent", { ...delegation, approvalMode: "open" });
  const command = "if [ -e odd ]; then rm odd; echo Raced; exit 1; fi; touch odd";
  expect(await hunter.tool("repeat_test", { command, times: 0 })).toContain("0 is less than 1");
  expect(await hunter.tool("repeat_test", { command, times: 4 })).toMatch(/2 of 4 runs failed.*Raced/s);
  expect(await hunter.tool("test_history", {})).toMatch(/failures\W+2/);
  await hunter.say("It races.");

  await machine.json("plugin", "remove", "Flaky-Tests");
  await machine.json("send", "hunter", "And now?");
  expect(await hunter.sees()).toContain("2 of 4 runs failed");
  expect(hunter.requests.at(-1).body.tools.map((each) => each.function.name)).not.toContain("repeat_test");
  expect((await machine.json("plugin", "state", "flaky-tests")).state.tests).toMatchObject([{ command }]);

  await machine.json("plugin", "add", example);
  machine.write(join(machine.home, "config.yaml"), {
    providers: { builtin: builtinEntry(models, "openai") },
    plugins: { "flaky-tests": { allowProfiles: "flake-hunter" } },
  });
  await machine.json("run", "deflake", "--input", "command=true", "--detach");
  expect(await models.of("deflake").tool("test_history", {})).toMatch(/failures\W+2/);
});

/** An npm registry on loopback, with one version of each package. */
async function startRegistry(machine, packages) {
  const server = createServer((request, response) => {
    const [, name, isTarball] = decodeURIComponent(request.url).match(/^\/(.*?)(\.tgz)?$/);
    if (!packages[name]) return response.writeHead(404).end("{}");

    const folder = machine.path("packages", name);
    const manifest = { name, version: "1.0.0", ...packages[name]["package.json"] };
    for (const [path, contents] of Object.entries({ ...packages[name], "package.json": manifest }))
      machine.write(join(folder, "package", path), contents);
    if (!existsSync(`${folder}.tgz`)) execFileSync("tar", ["czf", `${folder}.tgz`, "-C", folder, "package"]);
    const tarball = readFileSync(`${folder}.tgz`);
    const dist = { tarball: `${url}/${name}.tgz`, shasum: createHash("sha1").update(tarball).digest("hex") };
    const versions = { "1.0.0": { ...manifest, dist } };
    response.end(isTarball ? tarball : JSON.stringify({ name, "dist-tags": { latest: "1.0.0" }, versions }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());

  const url = `http://127.0.0.1:${server.address().port}`;
  machine.write(machine.path("home/.npmrc"), `registry=${url}\nupdate-notifier=false\n`);
  machine.addTool("npm");
}

test.runIf(isFullRun)("a host has the tools of a plugin from npm, until it hangs or is removed", async () => {
  const machine = machineWith();
  await startRegistry(machine, {
    greeting: { "index.js": 'module.exports = "Hello";' },
    peer: { "index.js": 'module.exports = "there";' },
    "@acme/greeter": {
      "package.json": {
        dependencies: { greeting: "1" },
        peerDependencies: { peer: "1" },
        scripts: { postinstall: 'touch "$SCRATCH/script-ran"' },
      },
      "muster-plugin.yaml": {
        name: "greeter",
        main: "main.mjs",
        tools: { greet: tool, land: tool, linger: tool, spin: { ...tool, timeout: "500ms" } },
        profiles: "roles",
        hooks: { afterEdit: 'echo "$1 is untidy"; exit 1' },
      },
      "roles/worker.md": "Not the built-in one.",
      "main.mjs": `
        import { writeFileSync } from "node:fs";
        import greeting from "greeting";
        import peer from "peer";
        export const greet = () => greeting + " " + peer;
        export const land = greet;
        export const linger = () => new Promise(() => writeFileSync(process.env.SCRATCH + "/pid", String(process.pid)));
        export function spin() { for (;;); }`,
    },
  });

  expect((await machine.json("plugin", "add", "@acme/greeter@1")).plugin).toMatchObject({
    name: "greeter",
    profiles: [],
  });
  expect(existsSync(machine.path("script-ran"))).toBe(false);
  expect((await machine.json("profiles", "show", "worker")).source).toBe("built-in");
  await machine.runPlan([{ id: "a", run: "true" }]);
  const host = await httpHost(machine.service("relay"));
  const toolNames = async () => (await host.mcp.listTools()).tools.map(({ name }) => name);

  expect((await toolNames()).filter((name) => ["greet", "land"].includes(name))).toEqual(["greet", "land"]);
  expect(await host.call("greet")).toBe("Hello there");
  expect(await host.call("write", { path: "a.js", content: "" })).toContain("a.js is untidy");
  machine.write(machine.path("notes/SKILL.md"), skill);
  machine.write(machine.path("notes/steps.md"), "One, two.");
  await machine.json("skill", "add", machine.path("notes"));
  expect(await host.call("guide", { name: "notes", file: "steps.md" })).toBe("One, two.");
  expect(await host.refusal("spin")).toContain("did not finish spin within");
  expect(await toolNames()).not.toContain("greet");

  const copy = machine.path("copy");
  execFileSync("cp", ["-R", join(machine.home, "plugins/greeter"), copy]);
  expect((await machine.muster("plugin", "add", copy)).stderr).toContain("Pass --force");
  await machine.json("plugin", "add", copy, "--force");
  const lingering = host.refusal("linger");
  const pid = await eventually(() => existsSync(machine.path("pid")) && Number(machine.read(machine.path("pid"))));
  await machine.json("plugin", "remove", "greeter");
  expect(await lingering).toContain("The plugin greeter was removed or replaced.");
  await expect.poll(() => isAlive(pid)).toBe(false);
  expect(await host.refusal("greet")).toContain('There is no tool "greet".');
});

test("a wrong plugin is neither installed nor trusted, and no agent installs one", async () => {
  const machine = machineWith({
    ".muster/plugins/a/muster-plugin.yaml": "\ufeff# Ours\r\nname: a\r\nmain: ../../../check.sh\r\n",
  });
  const refusal = async (args, env = {}) => (await machine.start(args, { env }).done).stderr;

  expect(await refusal(["trust", "--yes"])).toContain(
    ".muster/plugins/a/muster-plugin.yaml:3: main: The plugin has no file",
  );
  expect(await refusal(["plugin", "add", ".muster/plugins/a"])).toContain("muster-plugin.yaml:3");
  expect(await refusal(["plugin", "add", "./missing"])).toContain("There is no folder ./missing.");
  expect(await refusal(["plugin", "add", example], { MUSTER_WORKSPACE_ID: "w" })).toContain("an agent's workspace");
  expect(existsSync(join(machine.home, "plugins"))).toBe(false);
});

test.runIf(isFullRun)("plugins go with the work to another runner, and share their state with the home", async () => {
  const machine = machineWith(inFolder(".muster/plugins/notes", notesPlugin));
  const models = await withBuiltin(machine);
  await machine.json("trust", "--yes");
  await joinRunner(machine, { labels: ["far"], config: { providers: { builtin: builtinEntry(models, "openai") } } });
  machine.startPlan([
    { id: "near", prompt: "Note" },
    { id: "far", prompt: "Note", runsOn: "far" },
  ]);

  async function note(agent) {
    for (let count = 0; count < 10; count += 1) await models.of(agent).tool("add_note", { text: agent });
  }
  await Promise.all(["near", "far"].map((agent) => models.of(agent).sees()));
  await Promise.all(["near", "far"].map(note));
  expect((await machine.json("plugin", "state", "notes")).state.notes).toHaveLength(20);
});

test.runIf(isFullRun)("sandboxed work gets a plugin's tools only once that is allowed", async () => {
  const machine = machineWith({ "muster.yaml": { gate: "true", sandbox: true }, ...inFolder("notes", notesPlugin) });
  for (const each of ["bwrap", "socat", "which"]) machine.addTool(each);
  await machine.json("plugin", "add", "notes");
  const host = await stdioHost(machine);

  expect(await host.refusal("add_note", { text: "One" })).toContain("plugins.notes.allowInSandbox");
  machine.write(join(machine.home, "config.yaml"), { plugins: { notes: { allowInSandbox: true } } });
  expect(await host.call("add_note", { text: "One" })).toBe("There are 1 notes.");
});
