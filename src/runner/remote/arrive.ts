// Gets what a new workspace starts from onto this runner: the target, and work that was done on another.

import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { isWithin } from "../../local/paths.ts";
import type { CommandInput, CommandResult } from "../../protocol/commands.ts";
import { MusterError } from "../../protocol/errors.ts";
import { commitId } from "../../protocol/remote-commands.ts";
import { savedRefOf } from "../../protocol/saved-refs.ts";
import { listSome } from "../../protocol/text.ts";
import { type Job, openRepository, type Repository } from "../job.ts";
import { findWorkspace } from "../workspaces/record.ts";
import { askHome, whenHomeIsBack } from "./ask-home.ts";
import { isAway, updateMirror } from "./fetch.ts";
import { writeRefs } from "./mirror.ts";
import { receiveCommits } from "./receive.ts";
import { unpackShelves } from "./shelves.ts";

type Creation = CommandInput<"workspace.create">;
type Description = CommandResult<"checkout.describe">;

export interface Arrival {
  /** `from` as this runner's git knows it. */
  from: string | undefined;
  /** The caller's folder, from the top of the repository. */
  folder?: string;
  /** What is in the person's checkout and not here. */
  leftBehind?: string | undefined;
}

/** The workspace can be made only at the repository's home. */
export class NeedsHome extends Error {}

const pollMs = 10_000;

/** A lane orders commands on one runner only, and the predecessor may be on another. */
async function waitForSavedWork({ link, command, signal, log }: Job, workspaceId: string): Promise<void> {
  for (let tries = 0; ; tries += 1) {
    const asking = { commandId: command.id, workspaceId, waitMs: pollMs };
    if ((await link.call("workspaces.saved", asking, { project: command.project, signal })).saved) return;
    if (tries === 0) log("note", "Waiting for the work of the earlier attempt to reach the repository's home.");
  }
}

function nameLeftBehind({ uncommitted, included }: Description): string | undefined {
  const parts = [
    uncommitted.length > 0 && `the uncommitted changes to ${listSome(uncommitted)}`,
    included.length > 0 && `the files of .worktreeinclude (${listSome(included)})`,
  ];
  return parts.filter(Boolean).join(", and ") || undefined;
}

/** It does not yield, so an agent that is starting never finds half of them. */
function writeGuidance({ checkout, commonDirectory }: Repository, { guidance }: Description): void {
  for (const name of readdirSync(checkout)) if (name !== ".git") rmSync(join(checkout, name), { recursive: true });

  for (const { path, text } of guidance) {
    const file = join(checkout, path);
    if (!isWithin(checkout, file) || isWithin(commonDirectory, file.toLowerCase())) continue;
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
  }
}

async function arriveInMirror(job: Job, input: Creation, commits: string[]): Promise<Arrival> {
  const { site, from, inheritFrom, mode, scratch, lender } = input;
  if ((mode && !scratch) || lender) throw new NeedsHome("It works in a checkout or on a branch of the person's.");

  const description = await askHome(job, "checkout.describe", {});
  const { vitalFilters, folder } = description;
  if (vitalFilters.length > 0 && !scratch) {
    throw new NeedsHome(`The repository uses the git filter ${listSome(vitalFilters)}, whose data no bundle carries.`);
  }

  if (description.shelvesStay) throw new NeedsHome(description.shelvesStay);

  const parts = ["work", "unfinished", "branch", "checkpoint"] as const;
  const saved = inheritFrom === null ? [] : parts.map((part) => savedRefOf(inheritFrom, part));
  if (input.moved) saved.push(savedRefOf(input.workspaceId, "checkpoint-unfinished"));
  const named = await updateMirror(job, site, { commits, names: [...saved, ...(from === undefined ? [] : [from])] });
  if (from !== undefined && !named[from]) throw new MusterError("not_found", `There is no branch "${from}".`);

  const repository = openRepository(job.home, site);
  const refs = Object.entries(named).filter(([name]) => saved.includes(name));
  if (refs.length > 0) await writeRefs(repository, refs);
  writeGuidance(repository, description);
  unpackShelves(job.home, repository.checkout, description);
  return { from: from && named[from], folder, leftBehind: nameLeftBehind(description) };
}

/** The branch of an agent that works away from the home is only in that runner's mirror. */
async function resolveFrom({ link, command, signal }: Job, { from, mode }: Creation): Promise<string | undefined> {
  if (from === undefined || mode || commitId.safeParse(from).success) return from;

  const asking = { commandId: command.id, branch: from };
  return (await link.call("branches.fetch", asking, { project: command.project, signal })).commit ?? from;
}

export async function arrive(job: Job, asked: Creation): Promise<Arrival> {
  const input = { ...asked, from: await resolveFrom(job, asked) };
  const { site, from, inheritFrom, moved, reads = [] } = input;
  const away = isAway(job, site);
  if (inheritFrom !== null && (away || !findWorkspace(job.home, inheritFrom)?.saved)) {
    await waitForSavedWork(job, inheritFrom);
  }
  if (moved) await waitForSavedWork(job, input.workspaceId);

  const commits = [moved?.checkpoint, from, ...reads].flatMap((each) => commitId.safeParse(each).data ?? []);
  if (away) return whenHomeIsBack(job, () => arriveInMirror(job, input, commits));

  await receiveCommits(job, openRepository(job.home, site), commits);
  return { from };
}
