// Whether work passes the gate by having fewer tests to pass. Tests are counted over the whole change, so one that
// is renamed or moved is no loss.

import { count, listSome } from "../../protocol/text.ts";
import { type Change, type ChangedLines, changedLines, type Sides } from "./changes.ts";

const testPath =
  /(^|\/)(tests?|specs?|__tests__)\/|(^|\/)test[_-][^/]*$|[._-](test|spec)s?\.\w+$|[a-z](Test|Spec)s?\.\w+$/;
const sourcePath = /\.([cm]?[jt]sx?|py|go|rs|rb|java|kt|cs|swift|php|exs?|c|cc|cpp|sh|bats)$/;

const declaration = new RegExp(
  [
    /^\s*(?:await )?[xf]?(?:(?:it|test|specify)(?:\.\w+)*\s*[(`]|(?:it|test|specify) ["'].*["'],? do\b)/,
    /^\s*(?:async )?(?:def|func|fn|(?:public )?function) [tT]est/,
    /^\s*(?:#\[(?:\w+::)?test\b|@Test\b|@test |\[(?:Fact|Theory|Test)\b|TEST(?:_F|_P)?\()/,
  ]
    .map(({ source }) => source)
    .join("|"),
);

/** `only` counts, since it skips every other test. */
const skip =
  /\b(?:it|test|describe|suite|context|t)\.(?:skip|only|todo|Skip)|^\s*(?:x(?:it|test|describe)|f(?:it|describe))\b|\bskip: *(?:true|["'])|pytest\.(?:mark\.)?(?:skip|xfail)|unittest\.skip|\.skipTest\(|#\[ignore|@(?:Disabled|Ignore)\b/;

export function declaresTests(source: string): boolean {
  return source.split("\n").some((line) => declaration.test(line.slice(0, 1000)));
}

function isTestFile(path: string): boolean {
  return testPath.test(path) && sourcePath.test(path);
}

/** The files with more such lines on one side, and by how many the whole change has more. */
function surplus(
  files: ChangedLines[],
  pattern: RegExp,
  side: "added" | "removed",
): { total: number; paths: string[] } {
  const matches = (lines: string[]): number => lines.filter((line) => pattern.test(line.slice(0, 1000))).length;
  const excess = (file: ChangedLines): number =>
    matches(file[side]) - matches(file[side === "added" ? "removed" : "added"]);
  return {
    total: files.reduce((sum, file) => sum + excess(file), 0),
    paths: files.filter((file) => excess(file) > 0).map(({ path }) => path),
  };
}

export async function findWeakenedTests(sides: Sides, changes: Change[]): Promise<string[]> {
  // Rust keeps tests beside the code.
  const holdsTests = (path: string): boolean => isTestFile(path) || path.endsWith(".rs");
  if (!changes.some(({ from, path }) => holdsTests(from) || holdsTests(path))) return [];

  const files = (await changedLines(sides, ".")).filter(({ path }) => holdsTests(path));
  const removed = surplus(files, declaration, "removed");
  const skipped = surplus(files, skip, "added");

  // This catches the kinds of test that the patterns above do not know.
  const gone = changes.filter(({ status, from, path }) => isTestFile(from) && (status === "D" || !isTestFile(path)));
  const arrived = changes.filter(({ status, path }) => status === "A" && isTestFile(path));
  const unexplained = gone.filter(({ from }) => !removed.paths.includes(from)).map(({ from }) => from);

  return [
    removed.total > 0 && `It removes ${count(removed.total, "test")}: ${listSome(removed.paths, 5)}.`,
    unexplained.length > arrived.length && `It removes a test file: ${listSome(unexplained, 5)}.`,
    skipped.total > 0 && `It skips tests: ${listSome(skipped.paths, 5)}.`,
  ].filter((found) => found !== false);
}
