import { expect, test } from "vitest";
import { installAgents } from "../support/agents.ts";
import { isFullRun } from "../support/full-run.ts";
import { bareMachine, isAlive, statuses } from "../support/machine.ts";
import { inTerminal } from "../support/terminal.ts";

const allLanded = Object.fromEntries(
  ["slugify", "permalink", "truncate", "french", "german", "shout"].map((id) => [id, "landed"]),
);

test("the demo shows a dependency, a conflict and a failing gate, and leaves nothing running", async () => {
  const machine = bareMachine();
  const result = await machine.muster("demo", "--json");

  expect(result.code).toBe(0);
  expect(statuses(result)).toEqual({ ...allLanded, shout: "failed" });
  expect(result.stderr).toContain("uses `run:` tasks");
  expect(result.stderr).toMatch(/slugify +landed[\s\S]*permalink +started/);
  expect(result.stderr).toContain("It conflicts with main in src/languages.js");
  expect(result.stderr).toMatch(/shout +failed: The gate/);
  expect(["relay", "runner"].map((name) => machine.service(name).pid).filter(isAlive)).toEqual([]);
  expect(result.stderr).toContain("`muster dashboard` starts it again");
});

test.runIf(isFullRun)("on a terminal, the demo's link still signs in after the demo has ended", async () => {
  const machine = bareMachine();
  const terminal = inTerminal(machine, ["demo"]);
  await terminal.exitsWith(0);

  const [, origin, code] = /(http:[^/]*\/\/[^/]+)\/plans\/\S+#sign-in=([\w-]+)/.exec(terminal.raw());
  const response = await fetch(`${origin}/api/session`, { method: "POST", body: JSON.stringify({ code }) });
  expect(response.status).toBe(200);
  await terminal.shows("`muster down` stops");
});

test.runIf(isFullRun)("with --provider the demo's tasks go to a real agent", async () => {
  const machine = bareMachine();
  const models = await installAgents(machine);
  const run = machine.start(["demo", "--provider", "codex", "--json"]);

  for (const id of Object.keys(allLanded)) {
    await models.of(id).create(`src/${id}.js`, "export {};\n");
    await models.of(id).finish(`Add ${id}`);
  }
  const result = await run.done;
  expect(statuses(result)).toEqual(allLanded);
  expect(result.json.tasks[0].provider).toBe("codex");
});
