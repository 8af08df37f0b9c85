import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { isFullRun } from "../support/full-run.ts";
import { httpHost, stdioHost } from "../support/host.ts";
import { joinRunner } from "../support/joined-runner.ts";
import { checkpoint, eventually, isAlive, machineWith } from "../support/machine.ts";

const skill = "---\nname: release\ndescription: How to cut a release\n---\nTag it.\n";

test("a host edits, is asked about, gets its work back from the queue, and lands it", async () => {
  const machine = machineWith({
    "AGENTS.md": "Never use tabs.\n",
    "src/greet.txt": "hello\r\nworld\r\n",
    ".agents/skills/release/SKILL.md": skill,
    ".agents/skills/release/steps.md": "One, two.",
  });
  const host = await stdioHost(machine);
  const { call, attempt } = host;

  const { tools } = await host.mcp.listTools();
  expect(tools.map(({ name }) => name)).toEqual(expect.arrayContaining(["read", "shell", "land", "relay_inbox"]));
  expect(JSON.stringify(tools).length).toBeLessThan(12_000);

  const [overview] = await Promise.all([call("overview"), call("read", { path: "src/greet.txt" })]);
  for (const part of ["sh check.sh", "src/ (1 file): greet.txt", "Never use tabs.", "release: How to cut a release"])
    expect(overview).toContain(part);
  expect(machine.git("worktree", "list").split("\n")).toHaveLength(2);
  expect(await call("guide", { name: "release" })).toMatch(/^Tag it.*steps.md$/s);
  expect(await call("guide", { name: "release", file: "steps.md" })).toBe("One, two.");
  expect(await call("guide", { name: "landing" })).toContain("Never push");

  await call("edit", { path: "src/greet.txt", old_string: "world", new_string: "host" });
  expect(await call("checkpoint")).toMatch(/checkpoint 1.*-world.*\+host/s);
  await call("write", { path: "broken", content: "no good" });
  const shown = await host.mcp.callTool({ name: "show" });
  expect(shown._meta["muster/card"].diff.files.map(({ path }) => path)).toEqual(["broken", "src/greet.txt"]);
  expect((await host.mcp.readResource({ uri: "ui://muster/card.html" })).contents[0].text).toMatch(/^<!doctype html>/);
  expect(await call("diff")).toMatch(/\+no good.*\+host/s);
  expect(await call("checkpoint")).toMatch(/Since checkpoint 1:\n\n broken \| 1 \+\n 1 file changed/);
  expect(await call("diff", { since: "checkpoint" })).toBe("Nothing has changed.");

  const asked = await call("shell", { command: 'node -p "6 * 7"' });
  const [, request, waiting] = asked.match(/muster approve (\S+)`.*wait\(call: "(.+?)"\)/s);
  expect(await host.refusal("land", { message: "Too soon" })).toContain("a call is still running");
  await machine.client().call("requests.answer", { requestId: request, decision: "approved" });
  expect(await call("wait", { call: waiting })).toBe("42\n\n[It exited with code 0.]");

  expect((await attempt("land", { message: "Greet the host" })).text).toMatch(
    /returned.*FAIL: no good.*call land again/s,
  );
  await call("shell", { command: "rm broken" });
  machine.commit({ "src/greet.txt": "hello\r\nperson\r\n" });
  expect((await attempt("land", { message: "Greet the host" })).text).toMatch(/conflicts with it in: src\/greet.txt/);
  await attempt("shell", { command: "git merge main" });
  await call("write", { path: "src/greet.txt", content: "hello\nperson and host\n" });
  await call("shell", { command: "git commit -am Merge" });
  expect(await call("land", { message: "Greet the host" })).toContain("Your work landed as");
  expect(machine.read("src/greet.txt")).toBe("hello\r\nperson and host\r\n");
  expect(machine.subjects()[0]).toBe("Greet the host");

  // The same workspace goes on from the new target, and what it holds outlasts a stop.
  expect(await call("diff")).toBe("Nothing has changed.");
  const bytes = randomBytes(1_200_000);
  const { id } = await machine.client().upload({ name: "noise" }, bytes);
  await call("import_file", { artifact: id, path: "noise.bin" });
  const [{ agentId }] = (await machine.client().call("activity.list", { limit: 1000 })).events.filter(
    ({ type }) => type === "tool.called",
  );
  await machine.client().call("agents.shutdown", { agentId });
  expect(await call("status")).toMatch(/closed.*Its work is saved as refs\/muster\/saved/s);
  expect(await host.refusal("read", { path: "noise.bin" })).toContain("is closed");
  await call("open");
  expect(await call("export_file", { path: "noise.bin" })).toMatch(/is the artifact /);
  const { artifacts } = await machine.client().call("artifacts.list", {});
  expect(artifacts.map(({ name }) => name)).toEqual(["noise.bin", "noise"]);
  expect(artifacts[0].sha256).toBe(artifacts[1].sha256);

  expect((await machine.muster("activity")).stdout).toMatch(/chat-\S+ .* shell rm broken\n/);
  const { name } = await machine.client().call("agents.get", { agentId });
  expect((await machine.muster("logs", name)).stdout).toMatch(/\$ shell node -p.* 42\n/s);

  const [ref] = (await call("close")).match(/refs\/muster\/saved\/\S+\w/);
  expect(machine.git("cat-file", "-s", `${ref}:noise.bin`)).toBe("1200000");
  expect(machine.git("worktree", "list")).not.toContain("agent/");
});

test("over HTTP, a command is never run twice, and a subagent works in the host's workspace", async () => {
  const machine = machineWith({ "muster.yaml": { gate: "sh check.sh", approvalMode: "open" } });
  await machine.runPlan([{ id: "first", run: "true" }]);
  const { token } = await machine.client().call("tokens.create", { name: "chat.app", role: "member" });
  const { call, attempt } = await httpHost({ url: machine.service("relay").url, token });

  const pause = checkpoint(machine, "running");
  const cutOff = attempt("shell", { command: `echo once >> count; ${pause.command}` });
  await pause.reached();
  const { pid } = machine.service("runner");
  process.kill(pid, "SIGKILL");
  await eventually(() => !isAlive(pid));
  await machine.json("up");
  pause.open();
  expect((await cutOff).text).toMatch(/was not run again|went offline/);
  expect(await call("read", { path: "count" })).toBe("1\tonce");

  await call("delegate", { provider: "command", prompt: "cp count copy" });
  await expect.poll(() => call("relay_inbox", { wait: true })).toContain("Result of command: succeeded");
  expect(await call("land", { message: "Count" })).toContain("landed as");
  expect(machine.read("copy")).toBe("once\n");
});

test.runIf(isFullRun)("a member on another runner works the same, and its work outlasts that runner", async () => {
  const generate = "sh generate.sh";
  const machine = machineWith({
    "muster.yaml": { gate: "sh check.sh", allow: [generate] },
    "AGENTS.md": "Never use tabs.\n",
    "notes.txt": "one\n",
  });
  const script = `until [ -e "${machine.path("generate")}" ]; do sleep 0.05; done; echo generated > made.txt\n`;
  machine.commit({ "generate.sh": script });
  const other = await joinRunner(machine, { labels: ["macos"] });
  const { call, attempt, refusal } = await stdioHost(machine);
  const far = (name, input = {}) => call(name, { member: "far", ...input });

  expect(await refusal("open", { member: "far", runner: "windows" })).toContain("lacks the label windows");
  expect(await far("open", { runner: "macOS" })).toContain("runner second");
  expect(await refusal("read", { path: "notes.txt" })).toContain("does not name its member");
  expect(await far("shell", { command: "pwd" })).toContain(other.home);
  expect(await far("overview")).toContain("Never use tabs.");

  await far("apply_patch", { patch: "--- a/notes.txt\n+++ b/notes.txt\n@@ -1 +1 @@\n-one\n+far\n" });
  machine.commit({ "notes.txt": "near\n" });
  expect((await attempt("land", { member: "far", message: "From afar" })).text).toContain("conflicts");
  await attempt("shell", { member: "far", command: "git merge main" });
  expect(await far("read", { path: "notes.txt" })).toContain("near");
  await far("write", { path: "notes.txt", content: "near and far\n" });
  await far("shell", { command: "git commit -am Merge" });
  expect(await far("land", { message: "From afar" })).toContain("landed as");
  expect(machine.read("notes.txt")).toBe("near and far\n");
  expect(await far("diff")).toBe("Nothing has changed.");

  const log = () =>
    other.read(`${other.home}/logs/runner.log`).match(/"type":"(tool.call|job.run|workspace.checkpoint)"/g);
  await far("write", { path: "late.txt", content: "not landed\n" });
  await expect.poll(() => log().at(-1)).toContain("checkpoint");
  await far("shell", { command: generate, run_in_background: true });
  await expect.poll(() => log().at(-1)).toContain("checkpoint");
  machine.write(machine.path("generate"));
  await expect.poll(() => log().slice(-2).join()).toMatch(/job.run.*checkpoint/);
  await machine.json("runners", "remove", "second");
  expect(await refusal("read", { member: "far", path: "late.txt" })).toContain("is offline");
  const [ref] = (await far("close")).match(/refs\/muster\/saved\/\S+\w/);
  await expect.poll(() => machine.git("for-each-ref", ref)).not.toBe("");
  expect(machine.git("show", `${ref}:late.txt`)).toBe("not landed");
  expect(machine.git("show", `${ref}:made.txt`)).toBe("generated");
});

test("confines a host's commands to the sandbox", async () => {
  const machine = machineWith({ "muster.yaml": { gate: "sh check.sh", sandbox: true, approvalMode: "open" } });
  for (const tool of ["bwrap", "socat", "which", "script", "stty"]) machine.addTool(tool);
  const { call } = await stdioHost(machine);

  const command = 'touch "$SCRATCH/escaped"; [ -t 1 ] && echo inside > made';
  await call("shell", { command, terminal: true });
  expect(existsSync(machine.path("escaped"))).toBe(false);
  expect(await call("search", { pattern: "inside" })).toBe("made:1:inside");

  // Each step of a landing enters the sandbox anew, which is slow.
  if (!isFullRun) return;
  expect(await call("land", { message: "Make it" })).toMatch(/sandboxed.*landed as/s);
  expect(machine.read("made")).toBe("inside\n");
});
