// The plans and programs in the docs, as they stand there.

import { mkdirSync, symlinkSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { installAgents } from "../support/agents.ts";
import { exampleIn, readDocs, startModule } from "../support/doc-examples.ts";
import { shareServices } from "../support/shared-services.ts";

const { machineWith } = shareServices();

function installClient(machine) {
  mkdirSync(`${machine.repository}/node_modules`);
  symlinkSync(resolve(import.meta.dirname, "../.."), `${machine.repository}/node_modules/muster-relay`);
}

/** The examples take `url` and `token` as given. The token is the project's, so they need not name that. */
async function startProgram(machine, source) {
  const { token } = await machine.json("token", "create", "program", "--role", "member");
  const given = `const { url, token } = ${JSON.stringify({ url: machine.service("relay").url, token })};`;
  installClient(machine);

  return startModule(`${given}\n${source}`, { cwd: machine.repository, env: machine.env });
}

test("every plan passes the checks that `muster run` makes before it starts", async () => {
  const machine = machineWith();
  await installAgents(machine);
  machine.git("branch", "search");
  machine.git("clone", "--quiet", ".", "../api");

  const plans = readDocs()
    .filter(({ lang }) => lang === "yaml")
    .map(({ at, value }) => ({ at, text: value.startsWith("- ") ? `tasks:\n${value}` : value }))
    .filter(({ text }) => parse(text).tasks);
  expect(plans.length).toBeGreaterThan(10);

  for (const { at, text } of plans) {
    const { code, stderr } = await machine.muster("run", "--dry-run", machine.write("plan.yaml", text));
    expect.soft(code, `${at} ${stderr}`).toBe(0);
  }
});

test("the workflow in TypeScript makes a task of each package", async () => {
  const machine = machineWith({
    ".muster/workflows/lint-packages.ts": exampleIn("running-workflows.md", "ts"),
    "packages/api/index.js": "",
    "packages/web/index.js": "",
  });
  await installAgents(machine);

  const { plan } = await machine.json("validate", "lint-packages");
  expect(plan.tasks.map(({ id }) => id)).toEqual(["api", "web"]);
});

test("the list in Markdown is two tasks", async () => {
  const machine = machineWith({ "TODO.md": exampleIn("overnight.md", "markdown") });
  await installAgents(machine);

  const { plan } = await machine.json("validate", "--from", "TODO.md");
  expect(plan.tasks.map(({ prompt }) => prompt)).toEqual([
    expect.stringContaining("per token, not per address"),
    "Port the date helpers to Temporal",
  ]);
});

test("the client's example prints events as they come", async () => {
  const machine = machineWith();
  const run = await startProgram(machine, exampleIn("api.md", "ts"));
  const { token } = await machine.client().call("agents.create", { name: "ci" });

  await expect
    .poll(async () => {
      await machine.start(["send", "user", `Build ${Date.now()} is red`], { env: { MUSTER_TOKEN: token } }).done;
      return run.output;
    })
    .toContain("is red");
});

test("the client's example uploads a file, attaches it and downloads it", async () => {
  const machine = machineWith({ "build.log": "FAIL cart\n" });
  await machine.client().call("agents.create", { name: "docs" });

  const run = await startProgram(
    machine,
    `import { createReadStream, createWriteStream } from "node:fs";
    import { pipeline } from "node:stream/promises";
    import { MusterClient } from "muster-relay";
    const client = new MusterClient({ url, token });
    ${exampleIn("artifacts.md", "ts")}`,
  );

  expect(await run.done).toEqual({ code: 0, output: "" });
  expect(machine.read("copy.log")).toBe("FAIL cart\n");
});
