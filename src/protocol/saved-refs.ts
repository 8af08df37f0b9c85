// The refs under which a workspace's work is kept, if it has not landed.

export const savedRefsRoot = "refs/muster/saved";

/** What a folder is saved as, from the part that holds the most. */
export const savedParts = ["work", "unfinished", "branch", "index"] as const;

export type SavedPart = (typeof savedParts)[number] | "checkpoint" | "checkpoint-unfinished" | "shared-branch";

export function savedRefsOf(workspaceId: string): string {
  return `${savedRefsRoot}/${workspaceId}`;
}

export function savedRefOf(workspaceId: string, part: SavedPart): string {
  return `${savedRefsOf(workspaceId)}/${part}`;
}
