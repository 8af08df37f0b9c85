// Commits what an agent left uncommitted, and pins the commit under refs/muster/.

import { branchRef, type Git, nulSeparated } from "../../local/git.ts";
import { clip, listSome } from "../../protocol/text.ts";
import { type Executor, openRepository, targetCommit } from "../job.ts";
import { getWorkspace } from "./record.ts";
import { nestedRepositories, stagedChanges, stageWork, unfinishedOperation } from "./staging.ts";
import { runGitWithHooks } from "./worktrees.ts";

/** Why the workspace cannot be committed as it stands, if it cannot. */
async function findRefusal(git: Git, branch: string, target: string): Promise<string | undefined> {
  const operation = unfinishedOperation(await git.gitDirectory());
  if (operation) return `A ${operation} is unfinished in the workspace. Finish or abort it.`;

  const unmerged = nulSeparated(await git.run(["diff", "--name-only", "--diff-filter=U", "-z"]));
  if (unmerged.length > 0) return `These files are still in conflict: ${listSome(unmerged)}. Resolve and add them.`;

  // A detached HEAD is harmless. Another branch is somebody else's, and a commit would move it.
  const head = await git.ask(["symbolic-ref", "--quiet", "HEAD"]);
  if (head !== undefined && head !== branchRef(branch)) return `The workspace is on ${head}. Switch back to ${branch}.`;

  for (const path of await nestedRepositories(git)) {
    const declared = await git.ask([
      "config",
      "--file",
      ".gitmodules",
      "--fixed-value",
      "--get-regexp",
      "\\.path$",
      path,
    ]);
    const isOnTarget = (await git.run(["ls-tree", target, "--", path])).startsWith("160000");
    if (declared || isOnTarget) continue;
    return `${path} is a git repository of its own, so its files would not land. Remove its .git, or ignore it.`;
  }
  return undefined;
}

/** Those of the paths that have a conflict marker in the commit. */
async function withMarkers(git: Git, commit: string, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return [];

  const found = await git.ask(["grep", "-l", "-z", "-E", "^(<{7}|>{7}) ", commit, "--", ...paths.slice(0, 500)]);
  return nulSeparated(found ?? "").map((entry) => entry.slice(commit.length + 1));
}

/** The message of the agent's commit, where its work is one commit that it wrote itself. */
async function findOwnMessage(git: Git, target: string, base: string): Promise<string | null> {
  const log = ["log", "--no-merges", "--no-show-signature", "--max-count=2", "--format=%B", "-z"];
  const [only, ...others] = nulSeparated(await git.run([...log, "HEAD", "--not", target, base, "--"]));
  return only && others.length === 0 && !/^Muster-\w+: /m.test(only) ? clip(only.trim(), 16_000) : null;
}

export const submitWorkspace: Executor<"workspace.submit"> = async (job, input) => {
  job.signal.throwIfAborted();
  const repository = openRepository(job.home, input.site);
  const { path, branch, base, leftBySetup } = getWorkspace(job.home, input.workspaceId);
  const git = repository.git.in(path);
  const target = await targetCommit(repository);

  const refusal = await findRefusal(git, branch, target);
  if (refusal) return { outcome: "refused", reason: refusal };

  await stageWork(git, leftBySetup);
  if ((await stagedChanges(git)).length > 0) {
    await runGitWithHooks(job, git, ["commit", "--quiet", "--cleanup=whitespace", "--message", input.message]);
  }

  const commit = await git.run(["rev-parse", "HEAD"]);
  if (await git.isAncestor(commit, target)) return { outcome: "unchanged" };

  const markedOnTarget = await withMarkers(git, target, input.conflictedPaths);
  const marked = (await withMarkers(git, commit, input.conflictedPaths)).filter(
    (file) => !markedOnTarget.includes(file),
  );
  if (marked.length > 0) {
    return { outcome: "refused", reason: `Conflict markers are left in ${listSome(marked)}. Resolve them.` };
  }

  await git.run(["update-ref", `refs/muster/submissions/${input.submissionId}`, commit]);
  return { outcome: "pinned", commit, ownMessage: await findOwnMessage(git, target, base) };
};
