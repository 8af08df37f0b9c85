// Uploads the files of a repository's target, for the folder of the context that follows it.

import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { gatherFiles } from "../../local/context-tree/gather-files.ts";
import { uploadFiles } from "../../local/context-tree/transfer.ts";
import { type Git, nulSeparated } from "../../local/git.ts";
import { withPassingFolder } from "../../local/passing-folders.ts";
import { contextLimits } from "../../protocol/context-tree.ts";
import { MusterError } from "../../protocol/errors.ts";
import { formatBytes } from "../../protocol/settings.ts";
import { type Executor, fetchTarget, openRepository, targetCommit } from "../job.ts";
import { sourceOf } from "./prepare.ts";

async function requireRoom(git: Git, tree: string): Promise<void> {
  const { files, treeBytes } = contextLimits;
  const sizes = nulSeparated(await git.run(["ls-tree", "-r", "-z", "--format=%(objectsize)", tree]));
  if (sizes.length <= files && sizes.reduce((sum, size) => sum + (Number(size) || 0), 0) <= treeBytes) return;

  const message = `It has more than the ${files} files or ${formatBytes(treeBytes)} that the context can hold.`;
  throw new MusterError("too_large", message, "Mirror one of its folders.");
}

export const readTarget: Executor<"context.readTarget"> = async (job, { site, folder, path, known }) => {
  const repository = openRepository(job.home, site);
  const { git, commonDirectory } = repository;
  // The runner's own environment may lack the means to fetch, and a landing has moved the tracking ref anyway.
  const commit = await fetchTarget(repository, job.signal).catch(() => targetCommit(repository));
  const tree = await git.ask(["rev-parse", "--quiet", "--verify", `${commit}:${folder === "." ? "" : folder}`]);
  if (!tree || (await git.run(["cat-file", "-t", tree])) !== "tree")
    throw new MusterError("not_found", `${site.target} has no folder ${folder}.`, "Commit it, or mirror another.");
  if (tree === known) return { outcome: "read", commit, tree, files: null };

  await requireRoom(git, tree);
  return withPassingFolder(async (scratch) => {
    const files = join(scratch, "files");
    await mkdir(files);
    const variables = { GIT_DIR: commonDirectory, GIT_WORK_TREE: files, GIT_INDEX_FILE: join(scratch, "index") };
    const apart = git.in(files, variables);
    await apart.run(["-c", "core.sparseCheckout=false", "-c", "core.fsmonitor=false", "read-tree", tree]);
    await apart.run(["-c", "core.sparseCheckout=false", "-c", "core.fsmonitor=false", "checkout-index", "--all"]);

    // Nobody is there to mend a stray link, and it should not hold back the rest.
    const gathered = await gatherFiles(files, path);
    for (const problem of gathered.problems.slice(0, 20)) job.log("note", `Left out of the context: ${problem}`);
    return { outcome: "read", commit, tree, files: (await uploadFiles(sourceOf(job).call, gathered.files)).files };
  });
};
