// A person's clone of a repository whose home is another runner. Muster adds objects and refs of its own to it, and
// touches no branch and no file.

import type { Git } from "../../local/git.ts";
import { findRepository } from "../../local/repositories.ts";
import type { Site } from "../../protocol/commands.ts";
import { MusterError } from "../../protocol/errors.ts";
import { homeBranchOf } from "../../protocol/plan-repositories.ts";
import { sentRef } from "../../protocol/remote-commands.ts";
import { savedRefsRoot } from "../../protocol/saved-refs.ts";
import { type Executor, type Job, openRepository, type Repository } from "../job.ts";
import { askHome, unlessHomeIsAway } from "../remote/ask-home.ts";
import { takeBundle } from "../remote/bundles.ts";
import { anchorOf, fromHome, writeRefs } from "../remote/mirror.ts";
import { distinct, lacking, linesOf, readShallow } from "../remote/objects.ts";
import { publishRefs, type Ref } from "../remote/publish.ts";

const mostHeld = 2000;
const mostPinned = 2000;
const refsPerCall = 20;

export function openClone({ home }: Job, site: Site): Repository {
  if (findRepository(home, site.repositoryId)) return openRepository(home, site);

  const hint = "Clone it there, and run `muster repositories add` in the clone.";
  throw new MusterError("not_found", "That runner has no clone of the repository.", hint);
}

/** Its newest commits. The other side may lack every tip, and still know what lies just below. */
async function listHeld(git: Git): Promise<string[]> {
  return linesOf(
    await git.run(["rev-list", `--max-count=${mostHeld}`, "--branches", "--remotes", `--glob=${fromHome}/*`]),
  );
}

/** All saved work, and the newest of what was handed in: most of that has landed, and is there only for `gc` to drop. */
export async function listWorkRefs(git: Git): Promise<Record<string, string>> {
  const listing = ["for-each-ref", "--sort=-committerdate", "--format=%(refname) %(objectname)"];
  const saved = await git.run([...listing, savedRefsRoot]);
  const pinned = await git.run([...listing, `--count=${mostPinned}`, "refs/muster/submissions", "refs/muster/offered"]);
  const pairs = linesOf(`${saved}\n${pinned}`).map((line) => line.split(" "));
  return Object.fromEntries(pairs.filter(([name]) => sentRef.safeParse(name).success));
}

export const surveyClone: Executor<"clone.survey"> = async (job, { site }) => {
  const { git } = openClone(job, site);
  return { outcome: "answered", held: await listHeld(git), refs: await listWorkRefs(git) };
};

/** Fetches the home's target, so that only what lies beyond it is ever sent there. Rejects with `HomeAway`. */
export async function followHome(job: Job, clone: Repository, commits: string[] = []): Promise<string> {
  const { git } = clone;
  const { target } = await askHome(job, "history.survey", { commits, names: [], anchor: null, shallow: [] });

  const missing = await lacking(git, distinct([target], commits));
  if (missing.length > 0) {
    const state = { held: await listHeld(git), shallow: readShallow(clone) };
    await takeBundle(job, clone, (await askHome(job, "history.bundle", { commits: missing, ...state })).bundle);
  }

  await writeRefs(clone, [[anchorOf(clone.target), target]]);
  // A target that is a remote's branch has a name here already.
  if (!clone.remote) await writeRefs(clone, [[`refs/remotes/${homeBranchOf(clone.target)}`, target]]);
  return target;
}

export async function sendRefs(job: Job, clone: Repository, refs: Ref[]): Promise<void> {
  for (let from = 0; from < refs.length; from += refsPerCall) {
    await publishRefs(job, clone, refs.slice(from, from + refsPerCall));
  }
}

export const syncClone: Executor<"clone.sync"> = async (job, { site, send, fetch }) => {
  const clone = openClone(job, site);
  const target = await unlessHomeIsAway(followHome(job, clone, fetch));
  const offered = distinct(send).map((commit) => ({ name: `refs/muster/offered/${commit}`, commit }));
  await sendRefs(job, clone, offered);
  return { outcome: "answered", target: target ?? null };
};
