import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { installAgents } from "../support/agents.ts";
import { attach } from "../support/attached.ts";
import { isFullRun } from "../support/full-run.ts";
import { eventually, machineWith, processesOf, statuses } from "../support/machine.ts";

const goal = "Move the API from Express to Hono";

test("a lead takes a goal through approval, a change of plan and a relay restart, to a dissolved team", async () => {
  const machine = machineWith({ "api.js": "express\n" });
  const models = await installAgents(machine);
  const [lead, server, routes, types] = ["lead", "server", "routes", "types"].map(models.of);
  const run = machine.start(["run", "--lead", "claude", goal, "--json", "--wait"]);

  expect(await lead.hears()).toContain(goal);
  expect(await lead.shell("cat api.js")).toContain("express");
  const tasks = [
    { id: "server", prompt: "Swap the server", lane: "api", wake: true },
    { id: "routes", prompt: "Port the routes", needs: ["server"], lane: "api" },
    { id: "check", drive: "manual", label: "Try it by hand", needs: ["routes"] },
    { id: "spare", prompt: "Rewrite everything" },
  ];
  expect(await lead.mcp("relay_plan", { action: "create", tasks })).toContain("waits for the person");
  await lead.say("Proposed.");

  const editor = `sed -i -e '/id: spare/,$d' -e '/id: routes/,/id: check/s/provider: claude/provider: codex/'`;
  const edited = await machine.start(["plan", "edit"], { env: { EDITOR: editor } }).done;
  expect(edited.stdout).toContain("1 task changed, 1 task removed");
  const [request] = await machine.requests();
  expect(request.detail).toMatch(/routes \(codex, guarded\)/);
  expect(server.requests).toEqual([]);
  await machine.json("approve", request.id);

  expect(await server.sees()).toContain(goal);
  await server.create("server.js", "hono\n");
  await server.finish("Swap the server");
  expect(await lead.hears()).toContain("landed as");

  const { planId, version } = JSON.parse(/\{"planId.*\}/.exec(await lead.mcp("relay_plan", { action: "get" }))[0]);
  process.kill(machine.service("relay").pid, "SIGKILL");
  const change = { add: [{ id: "types", prompt: "Add the types" }], link: [{ from: "types", to: "check" }] };
  const editing = lead.mcp("relay_plan", { action: "edit", planId, version, ...change });
  await machine.json("up");
  expect(await editing).toContain(`"version":${version + 1}`);
  await lead.say("The types were missing.");

  await routes.create("routes.js", "hono routes\n");
  await routes.finish("Port the routes");
  await types.create("types.d.ts", "types\n");
  await types.finish("Add the types");
  await eventually(async () => (await machine.task("check")).doing.includes("muster plan set"));
  await machine.json("plan", "set", "check", "done");

  expect(await lead.hears()).toContain("None of your tasks");
  await lead.mcp("relay_team", { action: "dissolve", outcome: "success", summary: "It runs on Hono." });
  await lead.say("Done.");

  const result = await run.done;
  expect([result.code, statuses(result)]).toEqual([
    0,
    { server: "landed", routes: "landed", check: "done", types: "landed" },
  ]);
  expect(machine.subjects().toSorted()).toEqual(["Add the types", "Port the routes", "Start", "Swap the server"]);
  expect(await machine.json("outcomes")).toMatchObject({
    totals: { total: 1, byOutcomeStatus: { success: 1 } },
    recent: [{ title: goal, outcome: "success", outcomeSummary: "It runs on Hono.", memberCount: 4 }],
  });
  expect([processesOf(machine), readdirSync(`${machine.home}/environments`)]).toEqual([[], []]);
});

test.runIf(isFullRun)(
  "a person's own agent starts a plan and reopens it, and the person's mistakes in it lose nothing",
  async () => {
    const machine = machineWith({ "muster.yaml": "gate: sh check.sh\napprovalMode: open\n" });
    const lead = await attach(machine, { env: { WORD: "quince" } });
    const plan = (input) => lead.call("relay_plan", input);

    const { planId } = await plan({ action: "create", tasks: [{ id: "a", run: "echo $WORD > a.txt" }] });
    expect((await machine.muster("wait")).code).toBe(0);
    const add = [
      { id: "b", run: "echo $WORD > b.txt" },
      { id: "c", drive: "manual", needs: "b" },
    ];
    await plan({ action: "edit", planId, version: 1, add });
    await eventually(async () => (await machine.task("b")).status === "landed");
    expect(machine.read("a.txt") + machine.read("b.txt")).toBe("quince\nquince\n");

    const { code, stderr } = await machine.start(["plan", "edit"], { env: { EDITOR: "sed -i 's/- b$/- c/'" } }).done;
    expect([code, stderr]).toEqual([2, expect.stringContaining("c → c")]);
    const kept = /--file (.*)/.exec(stderr)[1];
    machine.write(kept, `${machine.read(kept).replace(/- c$/m, "- b")}  - { id: d, drive: manual }\n`);
    await machine.json("plan", "set", "c", "done");
    machine.write(kept, machine.read(kept).replace("version: 2", "version: 3"));
    expect((await machine.muster("plan", "edit", "--file", kept)).stdout).toContain("1 task added.");
    expect((await machine.muster("run", "--lead", "claude", "move", "the", "API")).stderr).toContain('"move the API"');

    await machine.json("plan", "delete", planId);
    expect((await lead.attempt("relay_plan", { action: "get" })).first).toContain("no plan");
    await expect.poll(() => readdirSync(`${machine.home}/environments`)).toEqual([]);
  },
);
