// What the runner knows of a workspace. Only a folder that is recorded here is ever removed.

import { readRecord, writeRecord } from "../../local/files.ts";
import type { Home } from "../../local/home.ts";
import type { CommandResult } from "../../protocol/commands.ts";
import { MusterError } from "../../protocol/errors.ts";

export interface WorkspaceRecord {
  path: string;
  branch: string;
  /** The branch is the person's, and outlives the workspace. */
  borrowed?: boolean;
  /** The target's commit when the work began. Whatever came after it is the task's. */
  base: string;
  /** The saved work that the branch starts from, if it does not start from the base. */
  inherited: string | null;
  /** Set once setup has passed. Until then the folder holds nobody's work. */
  ready: boolean;
  /** What setup changed or left unignored, as path → object. It is not the agent's work. */
  leftBySetup: Record<string, string>;
  /** The first of its ports. */
  port?: number | undefined;
  /** The files that were copied from the person's checkout. They never enter a commit. */
  included?: string[] | undefined;
  /** Set from the start of setup to the end of teardown. */
  needsTeardown?: boolean;
  /** When setup ended, by the clock that files are stamped with. */
  readyAtMs?: number;
  /** Ignored files that the task wrote, if they are all that it did. */
  ignoredOutput?: string[];
  /** Set while it has the folder and branch of another workspace, which were at `head`. */
  loan?: { lenderId: string; head: string; isCommitted?: boolean } | undefined;
  /** The workspace that has its folder and branch. */
  lentTo?: string | undefined;
  /** In a mirror: the caller's folder, in which its agent starts. */
  folder?: string | undefined;
  /** In a mirror: what the relay last took. */
  checkpoint?: { commit: string; unfinished?: string | undefined };
  /** It has gone to another runner. */
  isForfeited?: boolean;
  /** Set once the work is saved. From then on the folder may be half removed, and must not be saved again. */
  saved?: Pick<CommandResult<"agent.stop">, "savedRef">;
}

export function findWorkspace(home: Home, id: string): WorkspaceRecord | undefined {
  return readRecord(home.record("workspaces", id));
}

export function getWorkspace(home: Home, id: string): WorkspaceRecord {
  const record = findWorkspace(home, id);
  if (record?.ready) return record;
  throw new MusterError("not_found", `This runner has no workspace ${id}.`);
}

export function recordWorkspace(home: Home, id: string, record: WorkspaceRecord): void {
  writeRecord(home.record("workspaces", id), record);
}
