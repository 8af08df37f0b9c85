import { once } from "node:events";
import { existsSync, readdirSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { builtinEntry, installAgents } from "../support/agents.ts";
import { inFullRun, isFullRun } from "../support/full-run.ts";
import { machineWith, statuses } from "../support/machine.ts";

function confining(config, files = {}) {
  const machine = machineWith({ "muster.yaml": { gate: "sh check.sh", ...config }, ...files });
  for (const tool of ["bwrap", "socat", "which"]) machine.addTool(tool);
  return machine;
}

async function startServer() {
  const paths = [];
  const server = createServer((request, response) => {
    paths.push(request.url);
    response.end("served");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { paths, host: `127.0.0.1:${server.address().port}` };
}

/** Asks each host for a path, both directly and through the sandbox's proxy, and prints the statuses. */
const visit = `const { get } = require("node:http");
const [path, ...hosts] = process.argv.slice(2);
const proxy = new URL(process.env.HTTP_PROXY);
const headers = { "proxy-authorization": "Basic " + btoa(decodeURIComponent(proxy.username) + ":" + proxy.password) };
const ask = (to) => new Promise((done) => get(to, (reply) => done(reply.resume().statusCode)).on("error", () => done("closed")));
Promise.all(hosts.flatMap((host) => [
  ask("http://" + host + "/" + path),
  ask({ host: "127.0.0.1", port: proxy.port, path: "http://" + host + "/" + path, headers }),
])).then((all) => console.log(all.join(" ")));
`;

test("confines a command, its setup, teardown, hooks and gate to the workspace and its own hosts", async () => {
  const [one, other] = [await startServer(), await startServer()];
  const step = (name) => `node visit.cjs ${name} ${one.host} ${other.host}; touch "$SCRATCH/escaped-${name}"; true`;
  const machine = confining(
    { sandbox: { hosts: one.host }, setup: step("setup"), gate: step("gate"), teardown: step("teardown") },
    { "visit.cjs": visit },
  );
  const hook = (name) => `#!/bin/sh\ntouch "$SCRATCH/escaped-${name}"\necho ${name} > "${name}.ran"\n`;
  machine.git("config", "core.hooksPath", "hooks");
  machine.write(machine.path("home/.ssh/id_test"), "the person's key");
  const config = machine.read(".git/config");

  const run = await machine.runPlan([
    {
      id: "a",
      run: `node visit.cjs task ${one.host} ${other.host} > reached.txt
        cat "$SCRATCH/home/.muster/relay.json" ~/.ssh/id_test > secrets.txt
        ls "$SCRATCH/home/.muster" > home.txt
        git add -A && git commit -qm "Mine" && git update-ref refs/heads/main HEAD
        git -C "$SCRATCH"/the* update-ref -d refs/heads/main || echo refused > target.txt
        git config core.fsmonitor 'touch "$SCRATCH/escaped-config"; false'
        mkdir hooks
        echo '${hook("pre-commit")}' > hooks/pre-commit
        echo '${hook("post-merge")}' > hooks/post-merge
        printf '#!/bin/sh\\n' > hooks/commit-msg
        chmod +x hooks/*
        mv .git elsewhere || echo pinned > git.txt`,
    },
  ]);

  expect(statuses(run)).toEqual({ a: "landed" });
  expect(machine.read("reached.txt")).toBe("200 200 closed 403\n");
  expect(new Set(one.paths)).toEqual(new Set(["/setup", "/task", "/gate", "/teardown"]));
  expect(other.paths).toEqual([]);
  expect((await machine.muster("logs", "a")).stdout).toContain(`The sandbox refused ${other.host}`);
  expect(machine.read("secrets.txt")).toBe("");
  expect(machine.read("home.txt")).toBe("context\nsandboxes\nworktrees\n");
  expect(machine.read("target.txt") + machine.read("git.txt")).toBe("refused\npinned\n");
  expect(machine.subjects()).toHaveLength(2);
  expect(machine.read(".git/config")).toBe(config);
  expect(readdirSync(machine.root).filter((name) => name.startsWith("escaped"))).toEqual([]);
  await expect.poll(() => readdirSync(join(machine.home, "sandboxes"))).toEqual([]);
});

test.runIf(isFullRun)(
  "gives each task its own hosts, saves the work of one that fails, and refuses what it cannot confine",
  async () => {
    const [one, other] = [await startServer(), await startServer()];
    const machine = confining({}, { "visit.cjs": visit });
    const run = await machine.runPlan(
      [
        { id: "a", run: `node visit.cjs a ${one.host} ${other.host}` },
        {
          id: "b",
          sandbox: { hosts: [other.host] },
          run: `node visit.cjs b ${one.host} ${other.host}; echo 1 > one; git add one; git commit -qm One; echo 2 > two; false`,
        },
        { id: "free", sandbox: false, run: 'touch "$SCRATCH/free"' },
        { id: "shared", workspaceMode: "shared", run: "touch ran" },
      ],
      ...["--allow-host", one.host, "--no-gate"],
    );

    expect(statuses(run)).toEqual({ a: "done", b: "failed", free: "done", shared: "failed" });
    expect([one.paths, other.paths]).toEqual([
      ["/a", "/a"],
      ["/b", "/b"],
    ]);
    expect(existsSync(machine.path("free"))).toBe(true);
    expect(run.json.tasks[3].reason).toContain("Cannot confine it");
    const saved = machine.git("for-each-ref", "--format=%(refname)", "refs/muster/saved/*/work");
    expect(machine.git("show", `${saved}:one`, `${saved}:two`)).toBe("1\n2");
    expect(machine.subjects("agent/b")).toEqual(["One", "Start"]);

    const sandboxCheck = async () =>
      (await machine.muster("doctor", "--json")).json.checks.find(({ name }) => name === "sandbox");
    expect((await sandboxCheck()).status).toBe("ok");
    rmSync(machine.path("bin/bwrap"));
    machine.write("muster.yaml", "gate: sh check.sh\nsandbox: TRUE\n");
    expect(await sandboxCheck()).toMatchObject({
      status: "failed",
      detail: expect.stringContaining("apt install bubblewrap"),
    });

    const refused = await machine.runPlan([{ id: "c", run: 'touch "$SCRATCH/ran"' }], "--no-gate");
    expect(refused.json.tasks[0]).toMatchObject({
      status: "failed",
      reason: expect.stringContaining("apt install bubblewrap"),
    });
    expect(existsSync(machine.path("ran"))).toBe(false);
  },
);

test.each(["claude", ...inFullRun("codex", "builtin")])(
  "%s reaches its model and MCP from a sandbox, commits and rebases",
  async (provider) => {
    const machine = confining({ sandbox: true });
    const models = await installAgents(machine, provider === "builtin" ? [] : [provider]);
    const model = models.of("a");
    machine.write(`${machine.home}/config.yaml`, { providers: { builtin: builtinEntry(models, "openai") } });
    const run = machine.startPlan([{ id: "a", provider, prompt: "Do the work", approvalMode: "open" }], "--no-gate");

    expect(await model.sees()).toContain("You are in a sandbox");
    await model.create("a.txt", "a\n");
    expect((await machine.muster("diff", "a")).stdout).toContain("+a");
    expect(await model.shell('cat "$SCRATCH/home/.muster/relay.json"')).toContain("No such file");
    expect(await model.shell('touch "$SCRATCH/home/.codex/hooks.json"')).toContain("Read-only file system");

    const command = 'ls "$MUSTER_CONTEXT" && cat "$SCRATCH/home/.muster/relay.json"';
    const [id] = (await model.mcp("shell", { command, run_in_background: true })).match(/job-\w+(?= has started)/);
    expect(await model.mcp("job_output", { id, wait_seconds: 60 })).toContain("relay.json: No such file");

    await model.shell("git add -A && git commit -m 'Add a'");
    machine.commit({ "b.txt": "b\n" });
    const rebase = "until git cat-file -e main:b.txt; do sleep 0.1; done; git rebase main && git status";
    expect(await model.shell(rebase)).toContain("nothing to commit, working tree clean");
    await model.finish();

    expect((await run.done).code).toBe(0);
    expect(machine.subjects()).toEqual(["Add a", "The person's commit", "Start"]);
    expect(machine.git("ls-files").split("\n")).toEqual(["a.txt", "b.txt", "check.sh", "muster.yaml"]);
  },
);
