import { existsSync, readdirSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { atMostOnce } from "../../src/runner/tools/running.ts";
import { stateFolder } from "../../src/runner/tools/state.ts";
import { isAlive } from "../support/machine.ts";
import { workbenchWith } from "./support/workbench.ts";

test("runs commands, with a terminal where asked, and leaves nothing running", async () => {
  const { machine, call, refusal, attempt, stopping } = workbenchWith({ "sub/file": "" });
  for (const tool of ["script", "stty"]) machine.addTool(tool);

  expect(await refusal("shell", { command: "ls; echo two >&2; echo three; exit 3", cwd: "sub" })).toBe(
    "file\ntwo\nthree\n\n[It exited with code 3.]",
  );
  await refusal("shell", { command: "[[ -t 1 ]]" });
  const command = String.raw`[[ -t 1 ]] && read name && printf '10%%\r\e[1mhello %s\e[0m\n' "$name"; stty size; exit 4`;
  expect(await refusal("shell", { command, terminal: true, input: "you\n" })).toMatch(
    /\nhello you\n40 120\n\n\[It exited with code 4/,
  );

  const pid = Number.parseInt(await call("shell", { command: "sleep 100 & echo $!" }), 10);
  expect(isAlive(pid)).toBe(false);
  expect(await refusal("shell", { command: "echo begun; sleep 100", timeout_seconds: 1 })).toBe(
    "begun\n\n[It timed out after 1s.]",
  );

  const running = attempt("shell", { command: "touch begun; sleep 100" });
  await expect.poll(() => existsSync(join(machine.repository, "begun"))).toBe(true);
  stopping.abort(new Error("withdrawn"));
  await expect(running).rejects.toThrow("withdrawn");
});

test("pages long output, and loses none of it", async () => {
  const { call } = workbenchWith({ file: "" });
  const first = await call("shell", { command: "printf '%s\\n' {1..20000}" });
  expect(first.length).toBeLessThan(25_000);
  expect(first).toMatch(/\n20000\n\n\[It exited with code 0.\]$/);

  let whole = "";
  let page = first;
  for (let gap = /\n\[\d+ more characters: read_output\(id: (\d+), offset: (\d+)\)\].*/s; gap.test(page); ) {
    const [, id, offset] = page.match(gap);
    whole += page.replace(gap, "");
    page = await call("read_output", { id, offset });
  }
  const numbers = Array.from({ length: 20_000 }, (_, index) => index + 1);
  expect(whole + page).toBe(`${numbers.join("\n")}\n\n[It exited with code 0.]`);
});

test("puts every call through the approval mode, the hooks and the log, also inside a batch", async () => {
  const { machine, bench, refusal, logged } = workbenchWith({ file: "a\n" }, { mode: "guarded" });
  machine.write(join(machine.home, "hooks.yaml"), {
    beforeTool: { paths: "frozen", run: "echo That file is frozen.; exit 1" },
    afterEdit: 'echo "Linted $1."; exit 1',
  });
  const writing = (path) => ({ tool: "write", input: { path, content: "b\n" } });

  expect(await refusal("batch", { calls: [writing("file"), writing("frozen"), writing("later")] })).toMatch(
    /^## 1. write\nReplaced file.*\n\n.*Linted file.\n\n## 2. write \(failed\)\n.*That file is frozen.\n\n\[Not made/,
  );
  expect(
    logged.filter(({ callId }) => callId).map(({ kind, text, failed }) => (kind === "tool" ? text : failed)),
  ).toEqual(["batch write, write, write", "write file", false, "write frozen", true, true]);

  expect(await refusal("shell", { command: "touch ../outside" })).toContain("Asked: Run: touch");
  expect(await refusal("shell", { command: "git log", input: "!touch x" })).toContain("Asked: Use shell_input");
  expect(await refusal("write", writing(".mcp.json").input)).toContain("Asked: Edit .mcp.json");

  bench.policy.mode = "read-only";
  const patch = "--- a/file\n+++ b/file\n@@ -1 +1 @@\n-b\n+c\n";
  const calls = [
    writing("file"),
    { tool: "edit", input: { path: "file", old_string: "b", new_string: "c" } },
    { tool: "apply_patch", input: { patch } },
    { tool: "shell", input: { command: "rm file" } },
  ];
  expect((await refusal("batch", { calls, keep_going: true })).match(/read-only mode/g)).toHaveLength(4);
  expect(machine.git("status", "--porcelain")).toBe("M file");
  expect(machine.read("file")).toBe("b\n");
});

test("asks nobody about what a hook refuses, and shows hooks a call that fails", async () => {
  const { machine, refusal } = workbenchWith({ file: "a\n" }, { mode: "guarded" });
  machine.write(join(machine.home, "hooks.yaml"), {
    beforeTool: { tools: "shell", run: "echo No commands today.; exit 1" },
    afterTool: "cat; exit 1",
  });

  expect(await refusal("shell", { command: "touch ../outside" })).toContain("No commands today.");
  expect(await refusal("edit", { path: "file", old_string: "x", new_string: "y" })).toMatch(
    /^old_string is not in file.*The afterTool hook.*"failed":true/s,
  );
});

test("forgets the calls of days ago, and still repeats none since", async () => {
  const { bench } = workbenchWith({ file: "" });
  const once = (id, answer) => atMostOnce({ ...bench.job, command: { id } }, bench.workspaceId, async () => answer);
  const folder = stateFolder(bench.job.home, bench.workspaceId, "calls");
  await once("recent", { made: 1 });
  for (let index = 0; index < 1000; index += 1) {
    writeFileSync(join(folder, `old-${index}`), "{}");
    utimesSync(join(folder, `old-${index}`), 1, 1);
  }

  await once("next", {});
  expect(readdirSync(folder)).toHaveLength(4);
  expect(await once("recent", { made: 2 })).toEqual({ made: 1 });
});
