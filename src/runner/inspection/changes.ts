// What differs between two commits.

import type { Git } from "../../local/git.ts";

export interface Sides {
  git: Git;
  before: string;
  after: string;
}

export interface Change {
  /** A for added, D for deleted, R for renamed, M or T for changed. */
  status: string;
  /** Its name before, which differs only after a rename. */
  from: string;
  path: string;
}

export interface ChangedLines {
  path: string;
  added: string[];
  removed: string[];
}

export async function listChanges({ git, before, after }: Sides): Promise<Change[]> {
  const output = await git.run(["diff-tree", "-r", "--name-status", "--find-renames", "-z", before, after]);

  return Array.from(
    output.matchAll(/R\d+\0([^\0]+)\0([^\0]+)\0|([A-Z])\0([^\0]+)\0/g),
    ([, from, to, status = "R", path = ""]) => ({
      status,
      from: from ?? path,
      path: to ?? path,
    }),
  );
}

/** The changed lines of each file in which one of them matches `pattern`, an extended regular expression. */
export async function changedLines({ git, before, after }: Sides, pattern: string): Promise<ChangedLines[]> {
  const diff = [
    "diff-tree",
    "-r",
    "--patch",
    "--unified=0",
    "--no-renames",
    "--no-prefix",
    `-G${pattern}`,
    before,
    after,
  ];
  const patch = await git.run(["-c", "core.quotePath=false", ...diff]);

  return patch
    .split(/^diff --git /m)
    .slice(1)
    .map((section) => {
      const start = section.search(/^@@ /m);
      const names = Array.from(
        section.slice(0, start).matchAll(/^(?:---|\+\+\+) (.*?)\t?$/gm),
        ([, name = ""]) => name,
      );
      const lines = section.slice(start).split("\n");
      const marked = (sign: string): string[] =>
        lines.filter((line) => line.startsWith(sign)).map((line) => line.slice(1));
      return { path: names.find((name) => name !== "/dev/null") ?? "", added: marked("+"), removed: marked("-") };
    });
}

/** Empty if there is no such file. */
export async function readAt(git: Git, commit: string, path: string): Promise<string> {
  const { code, stdout } = await git.attempt(["cat-file", "blob", `${commit}:${path}`]);
  return code === 0 ? stdout.replace(/^\ufeff/, "") : "";
}
