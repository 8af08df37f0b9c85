import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { describeEachForge, installForge } from "../support/forge.ts";
import { isFullRun } from "../support/full-run.ts";
import { machineWith } from "../support/machine.ts";
import { addRemote } from "../support/remote.ts";
import { shareServices } from "../support/shared-services.ts";

const shared = shareServices();

const task = { id: "a", run: "touch a" };

describeEachForge("run --pr", (name) => {
  async function setUp() {
    const machine = shared.machineWith();
    const forge = await installForge(machine, name);
    return { machine, forge, remote: forge.remote };
  }

  test("ends in one pull request from the fetched upstream, a draft until a retry completes it", async () => {
    const { machine, forge, remote } = await setUp();
    remote.push({ theirs: "" });
    const first = await machine.runPlan([task, { id: "b", run: 'cp "$SCRATCH/b" b' }], "--pr");
    const branch = `muster/${first.json.plan}`;

    expect(first.code).toBe(1);
    expect(forge.pulls).toMatchObject([{ branch, base: "main", isDraft: true, url: first.json.pullRequest }]);
    expect(first.stderr).toContain(`Pull request: ${forge.pull(1).url}`);

    machine.write(machine.path("b"));
    expect((await machine.muster("retry")).code).toBe(0);
    expect(forge.pulls).toMatchObject([{ isDraft: false, body: expect.stringContaining("- [x] `b`") }]);
    expect(remote.subjects(branch)).toEqual(["Run the task b", "Run the task a", "A colleague's commit", "Start"]);
    expect([machine.subjects().length, remote.subjects().length]).toEqual([1, 2]);
  });

  test("pushes and opens nothing if nothing landed", async () => {
    const { machine, forge, remote } = await setUp();
    const { code } = await machine.runPlan([{ id: "a", run: "true" }], "--pr");

    expect([code, forge.pulls, remote.git("branch", "--list", "muster/*")]).toEqual([0, [], ""]);
  });

  test.runIf(isFullRun)(
    "a refused push or pull request fails the plan in the refusal's words, and can be retried",
    async () => {
      const { machine, forge, remote } = await setUp();
      remote.hook("pre-receive", "echo over quota; exit 1");
      const unpushed = await machine.runPlan([task], "--pr");
      expect(unpushed).toMatchObject({ code: 1, json: { status: "failed" } });
      expect(unpushed.json.pullRequestFailure).toContain("over quota");

      remote.hook("pre-receive", "true");
      forge.refusal = { pattern: /^POST/, message: "The token lacks a scope" };
      const unopened = await machine.muster("retry");
      expect([unopened.code, unopened.stdout]).toEqual([1, expect.stringContaining("The token lacks a scope")]);

      forge.refusal = undefined;
      const { status, pullRequest } = await machine.json("retry");
      expect([status, pullRequest]).toEqual(["succeeded", forge.pull(1).url]);
    },
  );

  test.runIf(isFullRun || name === "github")("a login that does not work is bad input", async () => {
    const { machine, forge } = await setUp();
    forge.refusal = { pattern: /./, message: "Bad credentials" };
    const { code, json } = await machine.runPlan([task], "--pr");

    expect([code, json.error.message]).toEqual([2, expect.stringContaining("Bad credentials")]);
    expect(machine.git("branch", "--list", "muster/*")).toBe("");
  });
});

test.each([
  [undefined, "", "origin is not on a forge"],
  ["https://code.localhost/acme/shop", "", "Cannot tell which forge code.localhost is"],
  ["https://code.localhost/acme/shop", "land: { forge: gitlab }", "need glab, which is not on PATH"],
  ["ssh://git@github.localhost:22/acme/shop.git", "", "need gh, which is not on PATH"],
])("run --pr starts nothing with the remote %s and the setting %j", async (address, setting, message) => {
  const machine = machineWith({ "muster.yaml": `gate: sh check.sh\n${setting}` });
  const remote = addRemote(machine);
  if (address) {
    machine.git("remote", "set-url", "origin", address);
    machine.git("config", `url.${remote.path}.insteadOf`, address);
  }
  const { code, json } = await machine.runPlan([task], "--pr");

  expect([code, json.error.message]).toEqual([2, expect.stringContaining(message)]);
  expect(existsSync(`${machine.home}/relay.json`)).toBe(false);
});
