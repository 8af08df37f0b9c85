import { existsSync } from "node:fs";
import { basename, isAbsolute, join } from "node:path";
import { branchRef, type Git } from "../../local/git.ts";
import type { Home } from "../../local/home.ts";
import type { CommandInput } from "../../protocol/commands.ts";
import { type Executor, type Job, openRepository, type Repository, targetCommit } from "../job.ts";
import { Lanes } from "../lanes.ts";
import { runStep } from "../processes/run-to-end.ts";
import { findWorkspace, recordWorkspace, savedRefOf, type WorkspaceRecord } from "./record.ts";
import { onIndexCopy, stagedChanges } from "./staging.ts";
import { addWorktree, removeWorktree } from "./worktrees.ts";

/** Two projects can have agents of one name, which must not pick the same branch. */
const branchNames = new Lanes();

async function inheritedWork(
  home: Home,
  git: Git,
  id: string | null,
): Promise<{ base: string; commit: string } | undefined> {
  if (id === null) return undefined;

  const base = findWorkspace(home, id)?.base;
  const commit = (await git.commitOf(savedRefOf(id, "work"))) ?? (await git.commitOf(savedRefOf(id, "branch")));
  return base && commit ? { base, commit } : undefined;
}

async function freeBranch(git: Git, name: string): Promise<string> {
  let branch = `agent/${name}`;
  for (let suffix = 2; await git.commitOf(branchRef(branch)); suffix += 1) branch = `agent/${name}-${suffix}`;
  return branch;
}

/** Chooses the workspace's branch and folder and records them, unless an earlier try already has. */
async function claimPlace(
  { home }: Job,
  repository: Repository,
  { workspaceId, name, inheritFrom }: CommandInput<"workspace.create">,
): Promise<WorkspaceRecord> {
  const { git, checkout } = repository;
  let record = findWorkspace(home, workspaceId);

  if (!record) {
    const inherited = await inheritedWork(home, git, inheritFrom);
    record = {
      path: join(home.folder("worktrees"), `${name}-${workspaceId.slice(-6)}`, basename(checkout)),
      branch: await freeBranch(git, name),
      base: inherited?.base ?? (await targetCommit(repository)),
      inherited: inherited?.commit ?? null,
      ready: false,
      leftBySetup: {},
    };
    recordWorkspace(home, workspaceId, record);
  }

  // Unlike `git branch`, this never writes tracking settings to the config that all worktrees share.
  const ref = branchRef(record.branch);
  const start = record.inherited ?? record.base;
  if (!(await git.commitOf(ref))) await git.run(["update-ref", "-m", "muster: new workspace", ref, start, ""]);
  return record;
}

function findLeftovers(git: Git): Promise<Record<string, string>> {
  return onIndexCopy(git, async (copy) => {
    await copy.run(["add", "--all"]);
    return Object.fromEntries((await stagedChanges(copy)).map(({ path, object }) => [path, object]));
  });
}

/** git skips every hook, in silence, when a relative hooks folder (husky's, say) is not in the worktree. */
async function noteMissingHooks({ log }: Job, git: Git): Promise<void> {
  const folder = await git.ask(["config", "--type=path", "core.hooksPath"]);
  if (!folder || isAbsolute(folder) || existsSync(join(git.cwd, folder))) return;
  log("note", `No git hook will run here: core.hooksPath is ${folder}, which \`setup\` did not create.`);
}

export const createWorkspace: Executor<"workspace.create"> = async (job, input) => {
  job.signal.throwIfAborted();
  const repository = openRepository(job.home, input.site);
  const record = await branchNames.run(repository.commonDirectory, () => claimPlace(job, repository, input));
  const { path, branch, base, inherited } = record;

  if (!record.ready) {
    await removeWorktree(repository, path);
    await addWorktree(job, repository, path, [branch]);

    const git = repository.git.in(path);
    const failure = await runStep(job, "setup", input.setup, git);
    if (failure) return failure;

    await noteMissingHooks(job, git);
    const leftBySetup = input.setup ? await findLeftovers(git) : {};
    recordWorkspace(job.home, input.workspaceId, { ...record, ready: true, leftBySetup });
  }
  return { outcome: "created", branch, base, inherited: inherited !== null };
};
