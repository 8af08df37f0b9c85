// A spawned agent can work only in its own folder, so a task that it claims borrows that folder and its branch. Only a
// folder with no work of its own is lent, and it is given back as it was.

import { basename, join } from "node:path";
import { branchRef } from "../../local/git.ts";
import { uncommittedFiles, unfinishedOperation } from "../../local/staging.ts";
import type { CommandInput, CommandResult } from "../../protocol/commands.ts";
import { explain, MusterError } from "../../protocol/errors.ts";
import { savedRefOf } from "../../protocol/saved-refs.ts";
import type { Job, Repository } from "../job.ts";
import { Lanes } from "../lanes.ts";
import { runStep } from "../processes/run-to-end.ts";
import { holdsNewWork } from "./new-work.ts";
import { gitAt } from "./place.ts";
import { findWorkspace, getWorkspace, recordWorkspace, type WorkspaceRecord } from "./record.ts";
import { saveWork } from "./save.ts";
import { populateSubmodules, topModule } from "./submodules.ts";
import { runGitWithHooks } from "./worktrees.ts";

type Start = Pick<WorkspaceRecord, "base" | "inherited">;
type Lender = NonNullable<CommandInput<"workspace.create">["lender"]>;
type Loan = NonNullable<WorkspaceRecord["loan"]>;

/** The relay orders the commands of a task, but not those of a task against those of the agent that claimed it. */
const lenders = new Lanes();

/** Unlike --hard, --keep refuses to touch an edit that nothing has saved. */
async function moveFolder(job: Job, repository: Repository, lenderId: string, commit: string): Promise<void> {
  const git = gitAt(repository, { ...getWorkspace(job.home, lenderId), id: lenderId });
  await runGitWithHooks(job, git, ["reset", "--quiet", "--keep", "--no-recurse-submodules", commit]);
  await populateSubmodules(job, repository, topModule(repository, git));
}

export function borrowFolder(
  job: Job,
  repository: Repository,
  { workspaceId, setup }: CommandInput<"workspace.create">,
  { workspaceId: lenderId, landed }: Lender,
  start: Start,
): Promise<CommandResult<"workspace.create">> {
  return lenders.run(lenderId, async () => {
    const { home } = job;
    const lender = getWorkspace(home, lenderId);
    const { path, branch, port, included, leftBySetup } = lender;
    const git = gitAt(repository, { ...lender, id: lenderId });

    let record = findWorkspace(home, workspaceId);
    if (!record) {
      if (lender.saved || (await holdsNewWork(repository, { ...lender, id: lenderId }, landed))) {
        return { outcome: "occupied", reason: "Your worktree holds work of your own that has not landed." };
      }
      const loan = { lenderId, head: await git.run(["rev-parse", "HEAD"]) };
      record = { ...start, path, branch, port, included, leftBySetup, loan, borrowed: true, ready: false };
      recordWorkspace(home, workspaceId, record);
    }

    if (!record.ready) {
      recordWorkspace(home, lenderId, { ...lender, lentTo: workspaceId });
      try {
        await moveFolder(job, repository, lenderId, record.inherited ?? record.base);
      } catch (error) {
        job.signal.throwIfAborted();
        return { outcome: "occupied", reason: `Your worktree could not be moved to the task. ${explain(error)}` };
      }

      const failure = await runStep(job, "setup", setup, git);
      const leftovers = setup ? await uncommittedFiles(git) : [];
      const left = { ...leftBySetup, ...Object.fromEntries(leftovers.map(({ path, object }) => [path, object])) };
      recordWorkspace(home, workspaceId, { ...record, ready: !failure, leftBySetup: left });
      if (failure) return failure;
    }
    return { outcome: "created", branch, base: record.base, inherited: record.inherited !== null };
  });
}

async function restore(
  job: Job,
  repository: Repository,
  id: string,
  record: WorkspaceRecord,
  loan: Loan,
): Promise<void> {
  const git = repository.git.in(record.path);
  const operation = await unfinishedOperation(git);
  if (operation) throw new MusterError("wrong_state", `A ${operation} is unfinished there.`);
  if ((await git.ask(["symbolic-ref", "--quiet", "HEAD"])) !== branchRef(record.branch)) {
    throw new MusterError("wrong_state", `It is no longer on ${record.branch}.`);
  }

  // Once git knows the saved files as committed, it can take them away.
  const files = await repository.git.commitOf(savedRefOf(id, "work"));
  if (files && !loan.isCommitted) await git.run(["reset", "--quiet", "--mixed", files]);
  recordWorkspace(job.home, id, { ...record, loan: { ...loan, isCommitted: true } });

  await moveFolder(job, repository, loan.lenderId, loan.head);
  if (await holdsNewWork(repository, { ...record, id }, loan.head)) {
    throw new MusterError("wrong_state", "It holds changes that could not be saved with the task's.");
  }
}

/** Saves the task's work, and takes it out of the folder. With `keptBecause`, some of it may still be there. */
export function giveFolderBack(
  job: Job,
  repository: Repository,
  { workspaceId: id, lenderId, landed }: { workspaceId: string; lenderId: string; landed: string | null },
): Promise<CommandResult<"agent.stop">> {
  return lenders.run(lenderId, async () => {
    const { home } = job;
    const record = findWorkspace(home, id);
    if (!record?.loan) return { outcome: "stopped", savedRef: record?.saved?.savedRef ?? null, keptBecause: null };

    let keptBecause: string | null = null;
    try {
      record.saved ??= { savedRef: record.ready ? await saveWork(repository, id, record, landed) : null };
      recordWorkspace(home, id, record);
      await restore(job, repository, id, record, record.loan);
    } catch (error) {
      job.signal.throwIfAborted();
      keptBecause = `The worktree that it borrowed could not be put back as it was. ${explain(error)}`;
    }

    const { leftBySetup, saved = { savedRef: null } } = record;
    recordWorkspace(home, lenderId, { ...getWorkspace(home, lenderId), leftBySetup, lentTo: undefined });
    // A record that went on naming the folder would have it removed by `muster gc`.
    const path = join(home.folder("worktrees"), `${id}-removed`, basename(record.path));
    recordWorkspace(home, id, { ...record, path, saved, ready: false, port: undefined, loan: undefined });
    return { outcome: "stopped", savedRef: saved.savedRef, keptBecause };
  });
}
