// Proposes setup, gate and allow list from the files at the top of a repository.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { explain, MusterError } from "../../protocol/errors.ts";

export interface Proposal {
  /** The tools that it was drawn from. */
  tools: string[];
  setup: string | undefined;
  gate: string | undefined;
  allow: string[];
}

interface Files {
  has(name: string): boolean;
  read(name: string): string;
}

interface Finding {
  tool: string;
  setup?: string | undefined;
  gate?: string | undefined;
  allow: string[];
}

interface Manifest {
  packageManager?: string;
  scripts?: Record<string, string>;
  dependencies?: object;
  devDependencies?: object;
  workspaces?: unknown;
}

/** Scripts and targets that check or build. One that deploys, publishes or serves is left to ask. */
const harmless = /^(test|lint|check|type-?check|build|format|fmt|vet)([:_-][\w:-]+)?$/;
const isHarmless = (name: string): boolean => harmless.test(name) && !/watch|deploy|publish|release|push/.test(name);

const nodeManagers = [
  { tool: "pnpm", lock: "pnpm-lock.yaml", locked: "pnpm install --frozen-lockfile", loose: "pnpm install" },
  { tool: "yarn", lock: "yarn.lock", locked: "yarn install --frozen-lockfile", loose: "yarn install" },
  { tool: "npm", lock: "package-lock.json", locked: "npm ci", loose: "npm install --no-package-lock" },
] as const;

function readManifest(files: Files): Manifest {
  try {
    return JSON.parse(files.read("package.json")) ?? {};
  } catch (error) {
    throw new MusterError("invalid_input", `package.json is not JSON: ${explain(error)}`, "Fix it and run this again.");
  }
}

function node(files: Files): Finding | undefined {
  if (!files.has("package.json")) return undefined;

  const { packageManager, scripts = {}, dependencies, devDependencies, workspaces } = readManifest(files);
  const { tool, lock, locked, loose } =
    nodeManagers.find(({ tool }) => packageManager?.startsWith(`${tool}@`)) ??
    nodeManagers.find(({ lock }) => files.has(lock)) ??
    nodeManagers[2];

  // `npm init` writes a test script that always fails.
  const names = Object.keys(scripts).filter((name) => !/no test specified/.test(scripts[name] ?? ""));
  const command = (name: string): string => (name === "test" ? `${tool} test` : `${tool} run ${name}`);
  const gate = ["test", "check", "typecheck", "build"].find((name) => names.includes(name));
  const install = dependencies || devDependencies || workspaces ? loose : undefined;

  return {
    tool,
    setup: files.has(lock) ? locked : install,
    gate: gate && command(gate),
    allow: names.filter(isHarmless).map(command),
  };
}

function uv(files: Files): Finding | undefined {
  if (!files.has("pyproject.toml") || files.has("poetry.lock") || files.has("pdm.lock")) return undefined;

  const project = files.read("pyproject.toml");
  const checkers = ["pytest", "ruff", "mypy", "pyright"].filter((tool) => project.includes(tool));
  const unittest = files.has("tests") ? "uv run python -m unittest discover tests" : undefined;
  return {
    tool: "uv",
    setup: files.has("uv.lock") ? "uv sync --locked" : "uv sync",
    gate: checkers.includes("pytest") ? "uv run pytest" : unittest,
    allow: checkers.map((tool) => `uv run ${tool}`),
  };
}

function cargo(files: Files): Finding | undefined {
  if (!files.has("Cargo.toml")) return undefined;

  const gate = /^\s*\[workspace\]/m.test(files.read("Cargo.toml")) ? "cargo test --workspace" : "cargo test";
  return { tool: "cargo", gate, allow: ["build", "check", "test", "clippy", "fmt"].map((verb) => `cargo ${verb}`) };
}

function go(files: Files): Finding | undefined {
  if (!files.has("go.mod")) return undefined;

  const allow = ["go build", "go test", "go vet", "gofmt"];
  return { tool: "go", setup: "go mod download", gate: "go test ./...", allow };
}

function make(files: Files): Finding | undefined {
  const file = ["GNUmakefile", "makefile", "Makefile"].find(files.has);
  if (!file) return undefined;

  const rules = files.read(file).matchAll(/^([\w][\w -]*?) *:(?!:?=)/gm);
  const targets = [...new Set(Array.from(rules, ([, names = ""]) => names.split(/ +/)).flat())];
  const gate = ["test", "check"].find((target) => targets.includes(target));
  return {
    tool: "make",
    gate: gate && `make ${gate}`,
    allow: targets.filter(isHarmless).map((name) => `make ${name}`),
  };
}

export function propose(root: string): Proposal {
  const files: Files = {
    has: (name) => existsSync(join(root, name)),
    read: (name) => new TextDecoder().decode(readFileSync(join(root, name))),
  };
  const findings = [node, uv, cargo, go, make].flatMap((detect) => detect(files) ?? []);
  const chain = (step: "setup" | "gate"): string | undefined =>
    findings.flatMap((finding) => finding[step] ?? []).join(" && ") || undefined;

  return {
    tools: findings.map(({ tool }) => tool),
    setup: chain("setup"),
    // A makefile that runs the tests is the repository's own way in, and calls the other tools itself.
    gate: findings.find(({ tool }) => tool === "make")?.gate ?? chain("gate"),
    allow: findings.flatMap(({ allow }) => allow),
  };
}
