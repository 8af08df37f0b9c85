// The patterns of `protect`, `touches` and claims.

import picomatch from "picomatch";

/** A pattern such as `*.md` applies in every folder. */
const inAnyFolder = /^\*[^/]*$/;
/** Syntax that can span folders, or that `mayOverlap` does not read. */
const intricate = /\*\*|[{([\\|"]|^!/;

function trim(pattern: string): string {
  return pattern.replace(/^\.?\/|\/$/g, "");
}

/** As in .gitignore, a pattern also covers what is under it. Case is ignored, since the file system may ignore it. */
export function matching(paths: string[], patterns: string[]): string[] {
  const globs = patterns
    .map(trim)
    .filter(Boolean)
    .flatMap((pattern) => [pattern, `${pattern}/**`, ...(inAnyFolder.test(pattern) ? [`**/${pattern}`] : [])]);
  const matches = picomatch(globs, { dot: true, nocase: true });
  return paths.filter((path) => matches(path));
}

/** The names that a matching path begins with, one for each level, as far as they can be told. */
function leadingNames(pattern: string): string[] {
  const trimmed = trim(pattern).toLowerCase();
  if (inAnyFolder.test(trimmed) || trimmed.includes("|")) return [];

  const names = trimmed.split("/").filter((name) => name !== "" && name !== ".");
  const end = names.findIndex((name) => intricate.test(name));
  return end < 0 ? names : names.slice(0, end);
}

function namesMayAgree(one: string, other: string): boolean {
  const ours = one.split(/[*?]/);
  const theirs = other.split(/[*?]/);
  if (ours.length === 1 && theirs.length === 1) return one === other;

  const [ourStart = "", ourEnd = ""] = [ours[0], ours.at(-1)];
  const [theirStart = "", theirEnd = ""] = [theirs[0], theirs.at(-1)];
  return (
    (ourStart.startsWith(theirStart) || theirStart.startsWith(ourStart)) &&
    (ourEnd.endsWith(theirEnd) || theirEnd.endsWith(ourEnd))
  );
}

/** False only if no path can match both patterns. */
export function mayOverlap(one: string, other: string): boolean {
  const theirs = leadingNames(other);
  return leadingNames(one).every((name, level) => namesMayAgree(name, theirs[level] ?? name));
}
