import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { checkpoint, isAlive, machineWith, program } from "../support/machine.ts";

test("uninstall refuses while work is unsaved, and then leaves nothing outside its folder but that work", async () => {
  const machine = machineWith();
  const settings = machine.write(machine.path("home/.cursor/mcp.json"), { mcpServers: { mine: { command: "mine" } } });
  const work = checkpoint(machine, "work");
  const run = machine.startPlan([{ id: "a", run: `touch draft.txt; ${work.command}` }]);
  await work.reached();
  await machine.json("connect", "cursor");
  const { files } = await machine.json("service", "install");

  const refused = await machine.muster("uninstall");
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("saved nowhere else") });
  await machine.json("cancel");
  await run.done;

  const pids = ["relay", "runner"].map((name) => machine.service(name).pid);
  const { savedWork, next } = await machine.json("uninstall");
  expect(pids.filter(isAlive)).toEqual([]);
  expect(files.filter(existsSync)).toEqual([]);
  expect(JSON.parse(machine.read(settings))).toEqual({ mcpServers: { mine: { command: "mine" } } });
  expect(savedWork).toEqual([{ repository: machine.repository, refs: 1 }]);

  execFileSync("sh", ["-c", next[0]], { env: machine.env });
  expect(existsSync(machine.home)).toBe(false);
  expect(machine.git("worktree", "list").split("\n")).toHaveLength(1);
  const saved = machine.git("for-each-ref", "--format=%(refname)", "refs/muster/");
  expect(machine.git("ls-tree", "--name-only", saved)).toContain("draft.txt");
});

test("bash completes commands, their actions and their flags, and leaves values to its own files", () => {
  const machine = machineWith();
  machine.addTool("cut");
  machine.write(machine.path("bin/muster"), `#!/bin/sh\nexec node '${program}' "$@"\n`, { mode: 0o755 });
  const lines = [
    "ru",
    "budget ra",
    "run --dry",
    "queue --target main pa",
    "service install ''",
    "budget --project ''",
    "tokens cr",
  ];
  const script = `eval "$(muster completion bash)"
    try() { COMP_WORDS=(muster "$@"); COMP_CWORD=$#; _muster; echo "\${COMPREPLY[*]}"; }
    ${lines.map((line) => `try ${line}`).join("\n")}`;

  expect(execFileSync("bash", ["-c", script], { env: machine.env, encoding: "utf8" }).split("\n")).toEqual([
    "run rules runner runners",
    "raise",
    "--dry-run",
    "pause",
    "relay runner",
    "",
    "create",
    "",
  ]);
});
