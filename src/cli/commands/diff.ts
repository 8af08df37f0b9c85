import type { Git } from "../../local/git.ts";
import type { WorkspaceHistory } from "../../protocol/operations/workspace-upkeep.ts";
import { isLive } from "../../protocol/statuses.ts";
import type { Context } from "../context.ts";
import { findTask } from "../find-task.ts";
import { listRefs, refsOf } from "../holdings.ts";
import { diffLines, forkPoint, gitOf, readDiff } from "../show-diff.ts";
import { findFolder, holdsWork, liveTree } from "../workspace-folder.ts";

interface Change {
  source: keyof typeof sources;
  from: string;
  /** A commit, or for live work a tree. */
  to: string;
}

const sources = {
  landed: "what landed",
  queued: "what waits to land",
  live: "its workspace as it stands",
  saved: "saved work that did not land",
};

async function changeIn({ home }: Context, git: Git, workspace: WorkspaceHistory): Promise<Change | undefined> {
  const start = (commit: string): Promise<string> => forkPoint(git, commit, workspace.target, workspace.base);

  const queued = workspace.submissions.findLast(({ status }) => isLive(status))?.commit;
  if (queued) return { source: "queued", from: await start(queued), to: queued };

  const folder = findFolder(home, workspace.id);
  if (folder && holdsWork(folder)) {
    const inside = git.in(folder.path);
    // Midway through a merge the files already hold the other side.
    const merging = await inside.commitOf("MERGE_HEAD");
    const from = await start(await inside.run(["rev-parse", "HEAD"]));
    const merged = merging && (await start(merging));
    const to = await liveTree(inside, folder);
    return { source: "live", from: merged && (await git.isAncestor(from, merged)) ? merged : from, to };
  }

  const refs = await listRefs(git, "refs/muster");
  const saved = refs.get(refsOf(workspace, refs)[0] ?? "");
  return saved ? { source: "saved", from: await start(saved), to: saved } : undefined;
}

export default async function diff(context: Context, args: string[]): Promise<undefined> {
  const { out } = context;
  const { plan, task, workspaces, landing } = await findTask(context, args);
  const git = gitOf(context, plan.repositoryId);

  let change: Change | undefined = landing && { source: "landed", from: landing.base, to: landing.candidate };
  for (const workspace of workspaces.toReversed()) change ??= await changeIn(context, git, workspace);

  const text = change ? await readDiff(git, change.from, change.to) : "";
  out.result({ plan: plan.id, task: task.id, source: null, ...change, diff: text }, () => [
    out.colors.dim(`${task.id} (${task.status})${change ? `: ${sources[change.source]}` : ""}`),
    diffLines(text, out.colors).join("\n"),
  ]);
}
