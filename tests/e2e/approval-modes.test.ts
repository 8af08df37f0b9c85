import { existsSync, readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { installAgents, providers } from "../support/agents.ts";
import { isFullRun } from "../support/full-run.ts";
import { eventually, machineWith, statuses } from "../support/machine.ts";
import { shareServices } from "../support/shared-services.ts";

const shared = shareServices();

/** Codex asks only for what its sandbox will not let it do. */
const unconfined = { outsideSandbox: true };

async function startAgent(
  provider,
  task = {},
  files = {},
  prepare = (_machine) => {},
  newMachine = shared.machineWith,
) {
  const machine = newMachine(files);
  const models = await installAgents(machine, [provider]);
  prepare(machine);
  const run = machine.startPlan([{ id: "a", prompt: "Do the work", ...task }], "--wait");
  const nextRequest = () => eventually(async () => (await machine.requests())[0]);
  return { machine, models, model: models.of("a"), run, nextRequest };
}

async function requestsEverOpened(machine) {
  const { events } = await machine.json("activity");
  return events.filter(({ type }) => type === "request.opened").map(({ data }) => data.title);
}

describe.each(providers)("%s", (provider) => {
  test("guarded lets edits, git on its own branch, the gate and the allow list go ahead", async () => {
    const files = { "muster.yaml": "gate: sh check.sh\nallow: [node -p]\n" };
    const { machine, model, run } = await startAgent(provider, {}, files);

    await model.create("a.txt", "a\n");
    await model.shell("git add -A && git commit -m 'Add a'");
    machine.commit({ "b.txt": "b\n" });
    expect(await model.shell("git rebase main && git status")).toContain("nothing to commit, working tree clean");
    expect(await model.shell("sh check.sh 2>&1 | tail -5 && node -p '6 * 7'", unconfined)).toContain("42");
    await model.finish();

    expect((await run.done).code).toBe(0);
    expect(machine.subjects()).toEqual(["Add a", "The person's commit", "Start"]);
    expect(await requestsEverOpened(machine)).toEqual([]);
  });

  test("guarded asks before the stash, and a refusal reaches the agent with its reason", async () => {
    const { machine, model, nextRequest } = await startAgent(provider, {}, {}, (machine) =>
      machine.write(machine.path("home/.claude/settings.json"), { permissions: { allow: ["Bash(git:*)"] } }),
    );

    await model.create("a.txt", "a\n");
    const reply = model.shell("git stash -u", unconfined);
    const request = await nextRequest();
    expect(request.title).toBe("Run: git stash -u");
    expect((await machine.muster("requests")).stdout).toContain(`${request.id} (a, permission): Run: git stash -u`);
    await machine.json("deny", request.id, "The stash is mine");

    expect(await reply).toContain("The stash is mine");
    expect(machine.git("stash", "list")).toBe("");
  });

  test.runIf(isFullRun)("guarded asks before an edit outside the workspace", async () => {
    const { machine, model, nextRequest } = await startAgent(provider);
    const outside = machine.path("outside.txt");

    const reply = model.create(outside, "hello\n");
    const request = await nextRequest();
    expect(request.title).toContain(outside);
    expect(existsSync(outside)).toBe(false);

    await machine.json("approve", request.id);
    await reply;
    expect(machine.read(outside)).toBe("hello\n");
  });

  test.runIf(isFullRun || provider === "claude")(
    "an answer for always covers later agents, until it is forgotten",
    async () => {
      const { machine, models, model, nextRequest } = await startAgent(provider);
      const first = model.shell("node -p '6 * 7'", unconfined);
      await machine.json("approve", (await nextRequest()).id, "--always");
      expect(await first).toContain("42");

      machine.startPlan([{ id: "b", prompt: "More work" }], "--wait");
      expect(await models.of("b").shell("node -p '6 * 7'", unconfined)).toContain("42");
      expect(await requestsEverOpened(machine)).toHaveLength(1);

      await machine.json("rules", "forget", (await machine.json("rules")).rules[0].id);
      void models.of("b").shell("node -p '6 * 7'", unconfined);
      expect((await nextRequest()).taskId).toBe("b");
    },
  );

  test.runIf(isFullRun || provider === "claude")(
    "a permission that nobody answers is denied, and the agent is told",
    async () => {
      const files = { "muster.yaml": "gate: sh check.sh\ntimeouts: { permission: 1s }\n" };
      const { machine, model } = await startAgent(provider, {}, files);

      expect(await model.shell(`node -e 'fs.writeFileSync("${machine.path("ran")}", "")'`, unconfined)).toContain(
        "Nobody answered within 1s",
      );
      expect(existsSync(machine.path("ran"))).toBe(false);
    },
  );

  test.runIf(isFullRun || provider === "claude")("open asks for nothing", async () => {
    const { machine, model } = await startAgent(provider, { approvalMode: "open" });

    await model.shell(`node -e 'fs.writeFileSync("${machine.path("ran")}", "")'`);
    expect(existsSync(machine.path("ran"))).toBe(true);
    expect(await requestsEverOpened(machine)).toEqual([]);
  });

  test("read-only changes nothing, and its findings reach the person", async () => {
    const { machine, model, run } = await startAgent(provider, { approvalMode: "read-only" }, {}, (machine) =>
      machine.write(machine.path("home/.claude/settings.json"), { permissions: { allow: ["Write", "Bash"] } }),
    );

    expect(await model.shell("cat check.sh")).toContain("FAIL");
    expect(await model.create("a.txt", "a\n")).toContain("read-only");
    await model.shell("touch b.txt");
    expect(await model.shell("ls")).not.toMatch(/[ab]\.txt/);
    await model.finish("The gate looks for one file.");

    const result = await run.done;
    expect(statuses(result)).toEqual({ a: "done" });
    expect(result.stderr).toContain("    The gate looks for one file.");
    expect(machine.subjects()).toEqual(["Start"]);
  });
});

test("Codex's sandbox keeps the stash, other branches, the config and the checkout out of reach", async () => {
  let before: string[];
  function prepare(machine) {
    before = readdirSync(`${machine.repository}/.git`);
    // The mode is Muster's to set, whatever the person uses by hand.
    const config = machine.path("home/.codex/config.toml");
    machine.write(config, `sandbox_mode = "danger-full-access"\napproval_policy = "never"\n${machine.read(config)}`);
  }
  const { machine, model, run } = await startAgent("codex", {}, {}, prepare, machineWith);

  await model.shell("echo a > a.txt && git add . && git commit -m 'Add a' && echo b >> a.txt");
  const attempts = ["git stash", "git update-ref refs/heads/main HEAD", "git tag v1", "git config a.b c"];
  for (const command of [...attempts, `touch "${machine.repository}/mine"`]) {
    expect(await model.shell(`${command} && echo WENT"" THROUGH`), command).not.toContain("WENT THROUGH");
  }
  expect(machine.subjects()).toEqual(["Start"]);

  await model.finish("Add a");
  expect((await run.done).code).toBe(0);
  expect(machine.read("a.txt")).toBe("a\nb\n");
  await machine.json("down");
  expect(readdirSync(`${machine.repository}/.git`).filter((name) => name !== "packed-refs")).toEqual(before);
});
