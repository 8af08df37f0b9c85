import { randomBytes } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { readIfPresent } from "../../src/local/files.ts";
import { Home } from "../../src/local/home.ts";
import { listSkills, loadSkill } from "../../src/runner/skills/skills.ts";
import { allProviders, installAgents, providers } from "../support/agents.ts";
import { isFullRun } from "../support/full-run.ts";
import { checkpoint, eventually, statuses } from "../support/machine.ts";
import { shareServices } from "../support/shared-services.ts";

const { bareMachine, machineWith } = shareServices();

const skillFile = (name) => `---\nname: ${name}\ndescription: ABOUT-${name}\n---\nBODY-${name}\n`;

const readTools = {
  claude: (model, file) => model.tool("Read", { file_path: file }),
  codex: (model, file) => model.shell(`cat '${file}'`),
  opencode: (model, file) => model.tool("read", { filePath: file }),
  gemini: (model, file) => model.tool("read_file", { file_path: file }),
};
/** How a provider that has found the skill itself lists it. */
const ownListings = {
  claude: "context:notes: ABOUT-notes",
  codex: /- notes: [^(]*\(file: \S+\/notes\/SKILL.md/,
  opencode: "<name>notes</name>",
};

test("every provider is told of the context and its skills, and reads them unasked, as they are now", async () => {
  const machine = machineWith();
  const tried = isFullRun ? allProviders : providers;
  const models = await installAgents(machine, tried);
  const ownConfig = () =>
    [".codex/config.toml", ".gemini/settings.json"].map((file) => readIfPresent(machine.path("home", file)));
  const configBefore = ownConfig();
  machine.write(machine.path("specs/api.md"), "FIRST-SPEC");
  machine.write(machine.path("notes/SKILL.md"), `\ufeff${skillFile("notes").replaceAll("\n", "\r\n")}`);
  await machine.json("context", "push", machine.path("specs"));
  await machine.json("skill", "add", machine.path("notes"));

  const run = machine.startPlan(tried.map((provider) => ({ id: provider, provider, prompt: "Work" })));
  const folders = {};
  for (const provider of tried) {
    const seen = await models.of(provider).sees();
    expect(seen, provider).toContain("The skills are:\\n- notes: ABOUT-notes");
    if (ownListings[provider]) expect(seen, provider).toMatch(ownListings[provider]);
    expect(seen, provider).not.toContain("BODY-notes");
    folders[provider] = /its context, are in (\S+) /.exec(seen)[1];
  }

  machine.write(machine.path("specs/api.md"), "SECOND-SPEC");
  await machine.json("context", "push", machine.path("specs"));

  for (const provider of tried) {
    const model = models.of(provider);
    const read = (path) => readTools[provider](model, join(folders[provider], path));
    await expect.poll(() => machine.read(join(folders[provider], "specs/api.md"))).toBe("SECOND-SPEC");

    expect(await read("specs/api.md"), provider).toContain("SECOND-SPEC");
    expect(await read("skills/notes/SKILL.md"), provider).toContain("BODY-notes");
  }
  expect(await models.of("claude").shell(`cat ${folders.claude}/specs/api.md`)).toContain("SECOND-SPEC");
  expect(await models.of("claude").tool("Skill", { skill: "context:notes" })).toContain("BODY-notes");

  const writing = models.of("claude").create(join(folders.claude, "mine.md"), "Mine");
  const request = await eventually(async () => (await machine.requests())[0]);
  expect(request.title).toContain("mine.md");
  await machine.json("deny", request.id);
  await writing;

  await models.of("claude").create("work.txt", "Done\n");
  for (const provider of tried) await models.of(provider).finish("Finish");
  expect(statuses(await run.done)).toEqual({
    ...Object.fromEntries(tried.map((id) => [id, "done"])),
    claude: "landed",
  });
  expect(machine.git("show", "--format=", "--name-only", "main")).toBe("work.txt");
  expect(ownConfig()).toEqual(configBefore);
  expect(readdirSync(join(machine.home, "context"))).toEqual([]);
});

test("an agent with no repository is given paths and skills with no restart, and its files become artifacts", async () => {
  const machine = bareMachine();
  const models = await installAgents(machine);
  machine.write("specs/api.md", "THE-SPEC");
  machine.write("skills/late/SKILL.md", skillFile("late"));
  machine.write("skills/late/scripts/run.sh", "true", { mode: 0o755 });
  await machine.json("context", "push", ".");

  const { agentId } = await machine.json("spawn", "--provider=claude", "--label=writer", "--no-context", "Write");
  const model = models.of("writer");
  expect(await model.sees()).not.toContain("its context, are in");
  const processes = readdirSync(join(machine.home, "processes"));

  const refused = await machine.muster("context", "attach", "writer", "nowhere");
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("writer goes on as it was") });
  expect(await machine.json("context", "attach", "writer", "specs/", "skills")).toMatchObject({ status: "attached" });
  const [workspaceId] = readdirSync(join(machine.home, "context"));
  const folder = join(machine.home, "context", workspaceId);
  expect(await readTools.claude(model, `${folder}/specs/api.md`)).toContain("THE-SPEC");
  await model.create("report.md", "The report\n");

  const home = new Home(machine.home);
  const [scratch] = readdirSync(join(machine.home, "scratch-folders")).map((name) =>
    join(machine.home, "scratch-folders", name),
  );
  machine.write(join(scratch, ".agents/skills/own/SKILL.md"), skillFile("own"));
  machine.write(join(scratch, ".agents/skills/broken/SKILL.md"), skillFile("other"));
  expect(listSkills(home, workspaceId)).toMatchObject([
    { name: "own", description: "ABOUT-own", source: "repository" },
    { name: "late", description: "ABOUT-late", source: "context" },
  ]);
  expect(await loadSkill(home, workspaceId, "late")).toMatchObject({
    instructions: "BODY-late",
    files: ["scripts/run.sh"],
  });
  await expect(loadSkill(home, workspaceId, "lat")).rejects.toMatchObject({ hint: expect.stringContaining("late") });
  rmSync(join(scratch, ".agents"), { recursive: true });

  await machine.json("send", "writer", "One more thing");
  while (!(await model.sees()).includes("One more thing")) await model.say("Written.");
  expect(await model.sees()).toContain(`in ${folder}, now has these`);
  expect(await model.sees()).toContain("ABOUT-late");
  expect(readdirSync(join(machine.home, "processes"))).toEqual(processes);

  const listArtifacts = async () => (await machine.client().call("artifacts.list", {})).artifacts;
  const report = await eventually(async () => (await listArtifacts()).find(({ name }) => name === "report.md"));
  expect((await machine.client().call("artifacts.read", { id: report.id })).text).toBe("The report\n");
  await machine.client().call("agents.shutdown", { agentId });
  await expect.poll(() => existsSync(scratch)).toBe(false);
});

test.runIf(isFullRun)(
  "a mirrored target follows what lands, serves a scratch task, and undoes what a task wrote in its mirror",
  async () => {
    const machine = machineWith({ "docs/api.md": "one\n", "docs/old.md": "old\n" });
    symlinkSync("/", join(machine.repository, "docs/outside"));
    machine.git("add", "docs");
    machine.git("commit", "--quiet", "--message=Link");
    expect((await machine.muster("context", "mirror", "nowhere")).stderr).toContain("main has no folder nowhere");
    expect(await machine.json("context", "mirror", "docs", "--to", "api")).toMatchObject({
      commit: machine.git("rev-parse", "main"),
    });

    machine.git("init", "--quiet", dirname(machine.home));
    const edit = checkpoint(machine, "edit");
    const vandal = `rm -rf "$MUSTER_CONTEXT/api"; ln -s "$SCRATCH/tmp" "$MUSTER_CONTEXT/api"`;
    const run = machine.startPlan([
      { id: "edit", run: `${edit.command}; echo two > docs/api.md; rm docs/old.md` },
      {
        id: "hold",
        run: `${vandal}; touch "$SCRATCH/spoilt"; until grep -s two "$MUSTER_CONTEXT/api/api.md"; do sleep 0.05; done`,
      },
      {
        id: "copy",
        needs: "edit",
        workspaceMode: "scratch",
        context: { paths: "api", required: true },
        run: `test -z "$(ls -A)" && ! git status && cp "$MUSTER_CONTEXT"/api/* .`,
      },
      { id: "link", workspaceMode: "scratch", run: "echo kept > file; ln -s file link" },
      { id: "lacks", context: { paths: "plans", required: true }, run: 'touch "$SCRATCH/ran"' },
    ]);
    await eventually(() => existsSync(machine.path("spoilt")));
    edit.open();

    const { json } = await run.done;
    expect(statuses({ json })).toEqual({ edit: "landed", hold: "done", copy: "done", link: "done", lacks: "failed" });
    expect(json.tasks.at(-1).reason).toContain("The context has nothing at plans");
    expect([machine.path("ran"), machine.path("tmp/api.md")].filter(existsSync)).toEqual([]);

    const client = machine.client();
    const { artifacts } = await client.call("artifacts.list", { planId: json.plan, taskId: "copy" });
    expect(artifacts).toMatchObject([{ name: "api.md", roles: ["output"] }]);
    expect((await client.call("artifacts.read", { id: artifacts[0].id })).text).toBe("two\n");
    const { workspaces } = await client.call("workspaces.list", {});
    expect(workspaces).toMatchObject([{ keptBecause: expect.stringContaining("not stored as artifacts: link") }]);
    await machine.json("gc", "--discard", workspaces[0].id);
    expect(readdirSync(join(machine.home, "scratch-folders"))).toEqual([]);
  },
);

test("a push sends only what changed and refuses what is unsafe, a pull loses nothing, and skills come from git", async () => {
  const machine = machineWith({
    "skills/pdf/SKILL.md": skillFile("pdf"),
    "skills/Bad/SKILL.md": skillFile("Bad"),
  });
  const large = randomBytes(2_500_000);
  machine.write("specs/large.bin", large);
  machine.write("specs/api.md", "one");
  machine.write("specs/empty.md", "");
  machine.write("specs/.env", "SECRET=1");
  symlinkSync("api.md", join(machine.repository, "specs/alias.md"));
  const first = await machine.muster("context", "push", "specs", "--json");
  expect(first).toMatchObject({
    json: { version: 1, added: 4, sentBytes: 2_500_003 },
    stderr: expect.stringContaining("specs/.env"),
  });

  machine.write("specs/api.md", "three");
  rmSync(join(machine.repository, "specs/empty.md"));
  symlinkSync("../check.sh", join(machine.repository, "specs/out"));
  symlinkSync(".", join(machine.repository, "specs/loop"));
  expect((await machine.muster("context", "push", "specs")).stderr).toMatch(
    /loop: It is a link to.*out: It is a link that leads out/s,
  );
  for (const link of ["out", "loop"]) rmSync(join(machine.repository, "specs", link));
  expect(await machine.json("context", "push", "specs", "--prune")).toEqual({
    version: 2,
    added: 0,
    changed: 2,
    removed: 1,
    sentBytes: 5,
  });

  expect((await machine.muster("context", "pull", "specs/api.md", "--at=1")).stderr).toContain("Your files differ");
  expect(machine.read("specs/api.md")).toBe("three");
  await machine.json("context", "pull", "--at=1", "--to=old");
  expect(["api.md", "alias.md", "empty.md"].map((file) => machine.read(`old/specs/${file}`))).toEqual([
    "one",
    "one",
    "",
  ]);
  expect(readFileSync(join(machine.repository, "old/specs/large.bin")).equals(large)).toBe(true);

  const url = `file://${machine.repository}#main`;
  expect((await machine.muster("skill", "add", url)).stderr).toMatch(/skills\/Bad\/SKILL.md:2: .*lower-case/);
  expect(await machine.json("skill", "add", url, "pdf")).toMatchObject({ skills: ["pdf"], added: 1 });
  expect((await machine.json("skill", "list")).skills).toMatchObject([{ name: "pdf", description: "ABOUT-pdf" }]);
  await machine.json("skill", "remove", "pdf");
  await machine.json("context", "remove", "specs/large.bin");
  expect((await machine.muster("context")).stdout).toMatch(/specs\/alias.md\n.*specs\/api.md\nVersion 5: 2 files/);
});
