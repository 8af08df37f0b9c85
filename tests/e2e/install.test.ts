// Muster as a stranger gets it: installed by npm, away from this checkout. These tests alone use the npm registry.

import { execFile } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readdirSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { openDashboard } from "../dashboard/support/browser.ts";
import { hasChromium } from "../dashboard/support/chromium.ts";
import { inFullRun } from "../support/full-run.ts";
import { bareMachine } from "../support/machine.ts";

const checkout = resolve(import.meta.dirname, "../..");
/** `.ci/run` installs it from conda-forge. */
const currentNode = join(checkout, "tests/current-node/bin/node");
const timeout = 600_000;

function run(command, args, options) {
  return promisify(execFile)(command, args, { maxBuffer: 2 ** 26, ...options });
}

/** SQLite's installer takes a ready build from this folder, as it would from GitHub. Another Node has to compile it. */
async function offerBuiltSqlite(machine) {
  const folder = join(checkout, "node_modules/better-sqlite3");
  const { version } = JSON.parse(machine.read(join(folder, "package.json")));
  const name = `better-sqlite3-v${version}-node-v${process.versions.modules}-${process.platform}-${process.arch}.tar.gz`;
  await run("tar", ["-czf", machine.path(name), "build/Release/better_sqlite3.node"], { cwd: folder });
  return { npm_config_better_sqlite3_local_prebuilds: machine.root };
}

const sources = {
  async "npm pack"(_machine, npm) {
    const { stdout } = await npm("pack", "--ignore-scripts", "--json", checkout);
    const [{ filename, files }] = JSON.parse(stdout);
    expect(files.filter(({ path }) => /\.cache$|^(src|tests)\//.test(path))).toEqual([]);
    return `./${filename}`;
  },

  async "a git URL"(machine) {
    const clone = machine.path("muster");
    for (const name of readdirSync(checkout).filter((each) => !/^(\.git|node_modules|dist|tests)$/.test(each))) {
      cpSync(join(checkout, name), join(clone, name), { recursive: true });
    }
    await run("sh", ["-c", "git init -q && git add . && git commit -qm Muster"], { cwd: clone, env: machine.env });
    return `git+file://${clone}`;
  },
};

async function install(source, node) {
  const machine = bareMachine();
  const prefix = machine.path("prefix");
  mkdirSync(prefix);

  // npm keeps its own cache and registry, and none of what `npm test` sets.
  const own = Object.entries(process.env).filter(
    ([name]) => !/^(npm_(package|lifecycle|config_(local_)?prefix)|NODE_ENV)/.test(name),
  );
  const building =
    node === process.execPath
      ? await offerBuiltSqlite(machine)
      : {
          npm_config_nodedir: join(node, "../.."),
          npm_config_build_from_source: "true",
          CFLAGS: "-O0",
          CXXFLAGS: "-O0",
        };
  const env = { ...Object.fromEntries(own), ...building, PATH: [dirname(node), process.env.PATH].join(delimiter) };
  const npm = (...args) => run("npm", args, { cwd: prefix, env });

  // npm cannot build a package from git for a global install, so that one goes into a project.
  const isGlobal = source === "npm pack";
  const flags = isGlobal ? ["--global", `--prefix=${prefix}`, "--allow-scripts=better-sqlite3"] : [];
  machine.write(join(prefix, "package.json"), {});
  await npm("install", ...flags, "--prefer-offline", await sources[source](machine, npm));

  machine.command = [node, join(prefix, isGlobal ? "bin/muster" : "node_modules/.bin/muster")];
  return { machine, folder: join(prefix, isGlobal ? "lib" : "") };
}

async function expectToWork(source, node) {
  const { machine, folder } = await install(source, node);
  const demo = await machine.muster("demo");
  expect(demo.stderr).toBe("");
  expect(demo.stdout).toMatch(/permalink +landed/);
  expect(demo.code).toBe(0);

  const script = 'console.log(Object.keys(await import("muster-relay")))';
  const { stdout } = await run(node, ["--input-type=module", "--eval", script], { cwd: folder, env: machine.env });
  expect(stdout).toContain("MusterClient");

  if (!hasChromium) return;
  const page = await openDashboard(machine, "/plans");
  await expect.poll(() => page.getByRole("main").innerText()).toContain("demo");
}

const hasCurrentNode = existsSync(currentNode);

test.for(["a git URL", ...inFullRun("npm pack")])(
  "from %s, the demo runs and the dashboard loads",
  { timeout },
  (source) => expectToWork(source, process.execPath),
);

test.skipIf(!hasCurrentNode).for(["npm pack", ...inFullRun("a git URL")])(
  "from %s, on a current Node, the demo runs and the dashboard loads",
  { timeout },
  (source) => expectToWork(source, currentNode),
);
