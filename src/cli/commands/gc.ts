import { existsSync, rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { type Checkout, openCheckout } from "../../local/checkout.ts";
import { branchRef } from "../../local/git.ts";
import { repositoryIdOf } from "../../local/repositories.ts";
import { findRunning } from "../../local/services.ts";
import { findFolder } from "../../local/workspace-folder.ts";
import { MusterError } from "../../protocol/errors.ts";
import type { WorkspaceHistory } from "../../protocol/operations/workspace-upkeep.ts";
import { savedRefOf } from "../../protocol/saved-refs.ts";
import { count } from "../../protocol/text.ts";
import type { Context } from "../context.ts";
import { findLanded, type HeldRef, type Holding, listHoldings, listRefs, readHistory, whyKept } from "../holdings.ts";
import { plain } from "../output.ts";

interface GcFlags {
  dryRun?: boolean;
  discard?: string[];
}

const clearingMs = 600_000;
const lookEveryMs = 200;

/** Only a workspace's id will do. A task can have had several, and its name can be another plan's too. */
function checkDiscards(holdings: Holding[], discard: string[]): void {
  for (const id of discard) {
    const holding = holdings.find((candidate) => candidate.id === id);
    if (!holding) {
      throw new MusterError("not_found", `There is no workspace "${id}".`, "Give an id from `muster workspaces`.");
    }
    if (holding.inUse)
      throw new MusterError("wrong_state", `${holding.agent} is using ${id}.`, "Cancel its task first.");
  }
}

/** Another runner that is away clears its folder when it is back. */
function isAwaited({ clearing, keptOn }: WorkspaceHistory): boolean {
  return clearing && keptOn?.online !== false;
}

async function clearFolders(context: Context, checkout: Checkout, kept: Holding[], discard: string[]): Promise<void> {
  for (const { id } of kept) {
    await context.client.call("workspaces.clear", { workspaceId: id, discard: discard.includes(id) });
  }

  const repositoryId = repositoryIdOf(context.home, checkout.location);
  const deadline = performance.now() + clearingMs;
  while ((await readHistory(context, { repositoryId })).some(isAwaited)) {
    if (performance.now() > deadline || !findRunning(context.home, "runner")) {
      const hint = "It carries on whenever it is running. Run `muster gc` again later.";
      throw new MusterError("unreachable", "The runner has not finished with the kept folders.", hint);
    }
    await sleep(lookEveryMs);
  }
}

/** A workspace's record names its branch before the relay knows it, and whichever project it is in. */
async function busyBranches({ home }: Context, { git }: Checkout): Promise<Set<string | undefined>> {
  const records = home.recordIds("workspaces").flatMap((id) => findFolder(home, id) ?? []);
  const claimed = records.filter(({ saved }) => !saved).map(({ branch }) => branchRef(branch));
  return new Set([...claimed, ...(await git.worktrees()).map(({ branch }) => branch)]);
}

function needlessRefs({ id, refs }: Holding, isDiscarded: boolean): HeldRef[] {
  // Commits that were put on the agent's branch after it stopped are somebody else's work.
  const savedTip = refs.find(({ name }) => name === savedRefOf(id, "branch"))?.commit;
  const isOwn = ({ name, commit }: HeldRef): boolean => name.startsWith("refs/muster/") || commit === savedTip;
  return refs.filter((ref) => ref.landed || (isDiscarded && isOwn(ref)));
}

/** The top of each queue's last batch, once that has landed. */
async function landedCandidates({ git }: Checkout, holdings: Holding[]): Promise<HeldRef[]> {
  const refs = await listRefs(git, "refs/muster/candidates");
  const landed = await findLanded(git, holdings, [...refs.values()]);
  return [...refs].flatMap(([name, commit]) => (landed.has(commit) ? { name, commit, landed: true } : []));
}

export default async function gc(context: Context, _args: string[], flags: GcFlags): Promise<undefined> {
  const { home, out } = context;
  const { dryRun = false, discard = [] } = flags;
  const checkout = await openCheckout();
  let holdings = await listHoldings(context, checkout);
  checkDiscards(holdings, discard);

  const keptFolders = holdings.filter(({ inUse, folder, keptBecause }) => !inUse && (folder || keptBecause));
  if (keptFolders.length > 0 && !dryRun) {
    if (findRunning(home, "runner")) await clearFolders(context, checkout, keptFolders, discard);
    else out.progress(out.colors.yellow("Only the runner clears kept folders. Run `muster up`, and then this again."));
    holdings = await listHoldings(context, checkout);
  }
  const folders = keptFolders.flatMap(({ folder }) => (folder && (dryRun || !existsSync(folder)) ? folder : []));

  const busy = await busyBranches(context, checkout);
  const refs = await landedCandidates(checkout, holdings);
  const records: string[] = [];
  const left: Holding[] = [];
  for (const holding of holdings.filter((each) => !each.inUse && !isAwaited(each))) {
    const isDiscarded = discard.includes(holding.id);
    const folder = dryRun && isDiscarded ? null : holding.folder;
    const isKept = folder !== null || (holding.keptOn !== null && !(dryRun && isDiscarded));
    const needless = isKept ? [] : needlessRefs(holding, isDiscarded).filter(({ name }) => !busy.has(name));
    const rest = holding.refs.filter((ref) => !needless.includes(ref));

    refs.push(...needless);
    if (isKept || rest.length > 0) left.push({ ...holding, folder, refs: rest });
    else if (findFolder(home, holding.id)) records.push(holding.id);
  }

  if (!dryRun) {
    // All or none, and each only if it has not moved since it was judged.
    const input = refs.map(({ name, commit }) => `delete ${name} ${commit}\n`).join("");
    await checkout.git.run(["-c", "core.packedRefsTimeout=5000", "update-ref", "--stdin"], { input });
    for (const id of records) rmSync(home.record("workspaces", id), { force: true });
  }

  const kept = left.map((holding) => ({ id: holding.id, task: holding.task, ...whyKept(holding) }));
  const drop = dryRun ? "Would drop" : "Dropped";
  out.result({ dryRun, folders, refs, records, kept }, () =>
    [
      ...folders.map((folder) => `${dryRun ? "Would try to clear" : "Cleared"} ${folder}`),
      ...refs.flatMap(({ name, commit, landed }) => (landed ? [] : `${drop} ${name} (${commit}), which did not land.`)),
      `${drop} ${count(refs.filter(({ landed }) => landed).length, "ref")} of landed work, and ${count(records.length, "old record")}.`,
      ...kept.map(({ id, task, kept: why, detail }) => {
        return `Kept ${id} (${task}): ${why === "landed" ? "Its branch is in use." : detail}`;
      }),
      ...(kept.length > 0 ? ["`muster rescue` gets work back, and `muster gc --discard WORKSPACE` gives it up."] : []),
    ].map(plain),
  );
}
