// Fetches and pushes one branch of a remote.

import { setTimeout as sleep } from "node:timers/promises";
import { clipStart } from "../protocol/text.ts";
import { branchRef, type Git } from "./git.ts";
import { runUnattended } from "./run-unattended.ts";

export interface RemoteBranch {
  remote: string;
  branch: string;
}

const fetchTimeoutMs = 300_000;
/** A push includes the person's pre-push hook. */
const pushTimeoutMs = 600_000;
const fetchTries = 3;
const betweenTriesMs = 300;

const onlyThisBranch = [
  "--no-tags",
  "--no-prune",
  "--no-write-fetch-head",
  "--no-recurse-submodules",
  "--no-auto-maintenance",
  "--refmap=",
];

export function trackingRef({ remote, branch }: RemoteBranch): string {
  return `refs/remotes/${remote}/${branch}`;
}

/** Updates the remote-tracking ref, and returns its commit. Undefined if the remote has no such branch. */
export async function fetchBranch(git: Git, place: RemoteBranch, signal?: AbortSignal): Promise<string | undefined> {
  const { remote, branch } = place;
  const args = ["fetch", "--quiet", ...onlyThisBranch, "--", remote, `+${branchRef(branch)}:${trackingRef(place)}`];
  const inEnglish = git.in(git.cwd, { LC_ALL: "C" });

  // Another fetch may hold the ref's lock.
  for (let tried = 1; ; tried += 1) {
    const { code, stderr } = await runUnattended(inEnglish, "git", args, { timeoutMs: fetchTimeoutMs, signal });
    if (code === 0) return git.commitOf(trackingRef(place));
    if (stderr.includes("couldn't find remote ref")) return undefined;
    if (tried === fetchTries || stderr.includes("did not finish within")) {
      throw new Error(`Cannot fetch ${branch} from ${remote}: ${clipStart(stderr.trim(), 2000)}`);
    }
    await sleep(betweenTriesMs * tried);
  }
}

/**
 * Fast-forwards the branch if it is still at `from`, or creates it if `from` is undefined and it is still absent.
 * Returns the words of a failure, after which the branch may have moved all the same.
 */
export async function pushBranch(
  git: Git,
  { remote, branch }: RemoteBranch,
  { from, to }: { from: string | undefined; to: string },
  signal?: AbortSignal,
): Promise<string | undefined> {
  if (from && !(await git.isAncestor(from, to))) throw new Error(`${to} is no fast-forward of ${branch}`);

  // The lease only narrows this push. Without it, commits that were just dropped from the branch would come back.
  const lease = `--force-with-lease=${branchRef(branch)}:${from ?? ""}`;
  const args = ["push", "--quiet", "--no-follow-tags", lease, "--", remote, `${to}:${branchRef(branch)}`];
  const { code, stdout, stderr } = await runUnattended(git, "git", args, { timeoutMs: pushTimeoutMs, signal });
  return code === 0 ? undefined : clipStart(`${stdout}${stderr}`.replace(/ +$/gm, "").trim(), 2000);
}
