// Which tracked files decide what setup makes. When that is in doubt, all of them do.

import type { Git } from "../../local/git.ts";
import type { WorktreeSettings } from "../../protocol/commands.ts";

/** Commands that fetch dependencies and read nothing but manifests. */
const installers = [
  /^(npm (ci|install|i)|(pnpm|bun) (install|i)|yarn( install)?|corepack enable)( --?[\w=-]+)*$/,
  /^(uv sync|poetry install|bundle install|cargo fetch|go mod download)( --?[\w=-]+)*$/,
  /^(python3? -m venv|uv venv)( [\w.-]+)?$/,
  /^([\w./-]*pip3?|[\w./-]*python3? -m pip|uv pip) install( -q| -r ([\w./-]+\/)?requirements[\w.-]*\.txt)+$/,
];

const manifests = `package.json package-lock.json npm-shrinkwrap.json .npmrc pnpm-lock.yaml pnpm-workspace.yaml
  .pnpmfile.cjs yarn.lock .yarnrc* .yarn/** bun.lock* bunfig.toml patches/** *.tgz *.whl pyproject.toml uv.lock uv.toml
  poetry.lock poetry.toml setup.py setup.cfg requirements*.txt requirements/** constraints*.txt Gemfile* *.gemspec
  .bundle/config Cargo.toml Cargo.lock .cargo/config* rust-toolchain* go.mod go.sum go.work* binding.gyp
  .nvmrc .node-version .python-version .ruby-version .tool-versions mise.toml`.split(/\s+/);

/** Lines by which a manifest has its installer build or copy the repository's own sources. */
const signsOfBuilding: [installer: RegExp, files: string[], line: string][] = [
  [/npm|yarn|bun\b/, ["package.json"], '"((pre|post)?(install|prepare)|prepublish)" *: *"|"file:|"injected"'],
  [/npm|yarn|bun\b/, ["binding.gyp"], "."],
  [/uv sync|poetry/, ["pyproject.toml"], "maturin|scikit.build|meson|[Cc]ython|hooks|ext.modules|[{,] *path *="],
  [/uv sync|poetry/, ["setup.py"], "."],
  [/pip/, ["requirements*.txt"], "^(-e *)?\\.|file:"],
];
const onlyInstallsHooks = /^\s*"\w+" *: *"(husky( install)?|lefthook install|simple-git-hooks)",?\s*$/;

function anywhere(names: string[]): string[] {
  return names.map((name) => `:(glob)**/${name}`);
}

async function buildsFromSources(git: Git, command: string): Promise<boolean> {
  if (/--no-editable/.test(command)) return true;

  for (const [installer, files, line] of signsOfBuilding) {
    if (!installer.test(command) || command.includes("--ignore-scripts")) continue;
    const found = await git.withPatterns().ask(["grep", "--cached", "-h", "-E", line, "--", ...anywhere(files)]);
    if (found?.split("\n").some((text) => !onlyInstallsHooks.test(text))) return true;
  }
  return false;
}

/** Pathspecs for the inputs of a setup in this worktree. */
export async function setupInputs(git: Git, setup: string | undefined, settings: WorktreeSettings): Promise<string[]> {
  if (setup === undefined) return [];
  if (settings.setupInputs) {
    const patterns = settings.setupInputs.map((pattern) => pattern.replace(/^\.?\/|\/$/g, ""));
    return patterns.flatMap((pattern) => [`:(glob)${pattern}`, `:(glob)${pattern}/**`]);
  }

  for (const command of setup.split(/&&|;|\n/).map((part) => part.trim())) {
    const onlyInstalls = installers.some((pattern) => pattern.test(command));
    if (!onlyInstalls || (await buildsFromSources(git, command))) return ["."];
  }
  return anywhere(manifests);
}
