// CI has 20 minutes, so some tests run only in `npm run test:all`. Each says so where it is written.

/** For a whole test: `test.runIf(isFullRun)(…)`. */
export const isFullRun = Boolean(process.env.MUSTER_TEST_ALL);

/** For some cases of a test: `test.each(["squash", ...inFullRun("rebase", "merge")])(…)`. */
export function inFullRun(...cases) {
  return isFullRun ? cases : [];
}
