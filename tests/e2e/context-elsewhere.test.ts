import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { installAgents } from "../support/agents.ts";
import { isFullRun } from "../support/full-run.ts";
import { joinRunner, otherMachine } from "../support/joined-runner.ts";
import { checkpoint, machineWith, statuses } from "../support/machine.ts";

async function artifactsOf(machine, planId, taskId) {
  const client = machine.client();
  const { artifacts } = await client.call("artifacts.list", { planId, taskId });
  const read = async ({ id, name }) => [name, (await client.call("artifacts.read", { id })).text];
  return Object.fromEntries(await Promise.all(artifacts.map(read)));
}

test.runIf(isFullRun)("an agent in a sandbox has its skills, and its mirror is current", async () => {
  const machine = machineWith({ "muster.yaml": { gate: "sh check.sh", sandbox: true } });
  for (const tool of ["bwrap", "socat", "which"]) machine.addTool(tool);
  const models = await installAgents(machine, ["claude"]);
  machine.write(machine.path("shared/api.md"), "FIRST-SPEC");
  machine.write(machine.path("shared/skills/notes/SKILL.md"), "---\nname: notes\ndescription: Notes\n---\nTHE-BODY\n");
  await machine.json("context", "push", machine.path("shared"), "--to=.");

  const run = machine.startPlan([{ id: "agent", provider: "claude", prompt: "Work" }]);
  const model = models.of("agent");
  const [, folder] = /its context, are in (\S+) /.exec(await model.sees());
  expect(await model.tool("Skill", { skill: "context:notes" })).toContain("THE-BODY");

  machine.write(machine.path("shared/api.md"), "SECOND-SPEC");
  await machine.json("context", "push", machine.path("shared/api.md"));
  await expect.poll(() => machine.read(join(folder, "api.md"))).toBe("SECOND-SPEC");
  expect(await model.tool("Read", { file_path: join(folder, "api.md") })).toContain("SECOND-SPEC");
  await model.finish("Finish");

  expect(statuses(await run.done)).toEqual({ agent: "done" });
});

test("a remote runner gets the context, a push, an attach and a mirrored target, and confines scratch work", async () => {
  const machine = machineWith({ "docs/api.md": "one\n" });
  const other = otherMachine(machine);
  for (const tool of ["bwrap", "socat", "which"]) other.addTool(tool);
  await joinRunner(machine, { other });
  machine.write(machine.path("shared/spec.md"), "first\n");
  machine.write(machine.path("shared/late.md"), "late\n");
  await machine.json("context", "push", machine.path("shared"), "--to=.");
  await machine.json("context", "mirror", "docs");

  const begun = checkpoint(machine, "begun");
  const pushed = 'until grep -q second "$MUSTER_CONTEXT/spec.md"; do sleep 0.05; done';
  const run = machine.startPlan([
    {
      id: "edit",
      runsOn: "second",
      context: { paths: "spec.md", required: true },
      run: `ls "$MUSTER_CONTEXT" > docs/api.md; ${begun.command}; ${pushed}; cat "$MUSTER_CONTEXT/late.md" >> docs/api.md`,
    },
    {
      id: "copy",
      needs: "edit",
      runsOn: "second",
      workspaceMode: "scratch",
      sandbox: true,
      run: '! touch "$MUSTER_CONTEXT/mine" && ! touch "$SCRATCH/escaped" && cp "$MUSTER_CONTEXT/docs/api.md" . && pwd > where',
    },
    { id: "lacks", runsOn: "second", context: { paths: "plans", required: true }, run: "true" },
  ]);
  await begun.reached();
  expect(await machine.json("context", "attach", "edit", "late.md")).toMatchObject({ status: "attached" });
  begun.open();
  await machine.json("context", "push", machine.write(machine.path("shared/spec.md"), "second\n"));

  const { json } = await run.done;
  expect(statuses({ json })).toEqual({ edit: "landed", copy: "done", lacks: "failed" });
  expect(json.tasks.at(-1).reason).toContain("The context has nothing at plans");
  expect(await artifactsOf(machine, json.plan, "copy")).toEqual({
    "api.md": "spec.md\nlate\n",
    where: expect.stringContaining(other.home),
  });
  expect(["scratch-folders", "context"].flatMap((name) => readdirSync(join(other.home, name)))).toEqual([]);
});
