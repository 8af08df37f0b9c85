import { expect, test } from "vitest";
import { parse } from "yaml";
import { bareMachine, machineWith, statuses } from "../support/machine.ts";

function repositoryWith(files) {
  const machine = bareMachine();
  machine.git("init", "--initial-branch=main");
  machine.commit(files);
  return machine;
}

const scripts = { test: "vitest", lint: "biome ci", "test:watch": "vitest -w", deploy: "ship it" };

test.each([
  [
    "npm",
    { "package.json": { scripts }, "package-lock.json": {} },
    { setup: "npm ci", gate: "npm test", allow: ["npm test", "npm run lint"] },
  ],
  [
    "pnpm, saved with a BOM",
    { "package.json": `\ufeff${JSON.stringify({ scripts })}`, "pnpm-lock.yaml": "" },
    { setup: "pnpm install --frozen-lockfile", gate: "pnpm test", allow: ["pnpm test", "pnpm run lint"] },
  ],
  [
    "uv",
    { "pyproject.toml": '[dependency-groups]\ndev = ["pytest", "ruff"]\n', "uv.lock": "" },
    { setup: "uv sync --locked", gate: "uv run pytest", allow: ["uv run pytest", "uv run ruff"] },
  ],
  [
    "cargo",
    { "Cargo.toml": "[workspace]\r\n" },
    { gate: "cargo test --workspace", allow: expect.arrayContaining(["cargo clippy"]) },
  ],
  [
    "go",
    { "go.mod": "module x\n" },
    { setup: "go mod download", gate: "go test ./...", allow: expect.arrayContaining(["go vet"]) },
  ],
  [
    "make over go",
    { "go.mod": "module x\n", Makefile: "check := 1\r\nlint test: build\r\n\tgo test\r\nrelease:\r\n" },
    { setup: "go mod download", gate: "make test", allow: expect.arrayContaining(["make lint", "make test"]) },
  ],
])("proposes for %s", async (_, files, expected) => {
  const machine = repositoryWith(files);
  await machine.json("init");
  expect(parse(machine.read("muster.yaml"))).toEqual(expected);
});

test("says that agents have the person's rights, and what it writes runs as it is", async () => {
  const machine = repositoryWith({ "package.json": { scripts: { test: "node -e 0" } }, "src/a.js": "" });
  machine.addTool("npm");
  machine.env.npm_config_update_notifier = "false";

  const { stdout } = await machine.start(["init"], { cwd: `${machine.repository}/src` }).done;
  expect(stdout).toContain("gate: npm test");
  expect(stdout).toContain("run with your full rights");
  expect(statuses(await machine.runPlan([{ id: "a", run: "touch a" }]))).toEqual({ a: "landed" });
});

test("does not take npm's placeholder for a gate, and says that one is needed", async () => {
  const machine = repositoryWith({
    "package.json": { scripts: { test: 'echo "Error: no test specified" && exit 1' } },
  });

  expect((await machine.muster("init")).stdout).toContain("No test command was found");
  expect((await machine.runPlan([{ id: "a", run: "touch a" }])).stderr).toContain("There is no gate");
});

test("leaves an existing muster.yaml alone, unless it is forced", async () => {
  const machine = machineWith({ "muster.yaml": "# mine\ngate: sh check.sh\n" });

  expect(await machine.json("init")).toMatchObject({ written: false, gate: "sh check.sh" });
  expect(machine.read("muster.yaml")).toBe("# mine\ngate: sh check.sh\n");
  expect(await machine.json("init", "--force", "--gate", "echo 'a: b' # c")).toMatchObject({
    written: true,
    gate: "echo 'a: b' # c",
  });
});
