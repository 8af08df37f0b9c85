// Builds the commit that would become the target, without touching any worktree.

import { type Git, nulSeparated } from "../../local/git.ts";

export type Candidate =
  { outcome: "built"; candidate: string } | { outcome: "unchanged" } | { outcome: "conflicted"; paths: string[] };

/** A signer may wait for a passphrase that nobody is there to type. */
const signingTimeoutMs = 60_000;
const mostPaths = 1000;

export function candidateRef(submissionId: string): string {
  return `refs/muster/candidates/${submissionId}`;
}

interface Work {
  commit: string;
  /** The target's commit when the work began. */
  since: string;
  message: string;
}

/**
 * If the person has dropped or rewritten commits since the work began, the work still has the old ones, and
 * a merge would bring them back. This gives the target's files a history in which those were undone.
 */
async function descendingFrom(git: Git, since: string, base: string): Promise<string> {
  if (await git.isAncestor(since, base)) return base;
  return git.run(["commit-tree", "--no-gpg-sign", "-p", base, "-p", since, "-m", "Rewritten target", `${base}^{tree}`]);
}

/** One new commit on `base` with all the changes of the work. */
export async function squashOnto(git: Git, base: string, { commit, since, message }: Work): Promise<Candidate> {
  const ours = await descendingFrom(git, since, base);
  const merge = await git.attempt(["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, commit]);
  const [tree, ...paths] = nulSeparated(merge.stdout);
  if (merge.code > 1 || tree === undefined) throw new Error(`git merge-tree failed: ${merge.stderr.trim()}`);
  if (merge.code === 1) return { outcome: "conflicted", paths: paths.slice(0, mostPaths) };
  if (tree === (await git.treeOf(base))) return { outcome: "unchanged" };

  // commit-tree does not read commit.gpgSign.
  const signs = (await git.ask(["config", "--type=bool", "commit.gpgSign"])) === "true";
  const candidate = await git.run(["commit-tree", ...(signs ? ["-S"] : []), "-p", base, tree], {
    input: message,
    timeoutMs: signingTimeoutMs,
  });
  return { outcome: "built", candidate };
}
