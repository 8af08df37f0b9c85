import { setMaxListeners } from "node:events";
import pLimit from "p-limit";
import type { Logger } from "pino";
import type { Home } from "../local/home.ts";
import { readHomeConfig } from "../local/home-config.ts";
import { sweepPassingFolders } from "../local/passing-folders.ts";
import { stopRecorded } from "../local/recorded-processes.ts";
import { runCommands } from "./command-loop.ts";
import { enrol, explainRefusal, findOwnRelay, watchCondition } from "./enrol.ts";
import { forecastConflicts } from "./forecast/forecast-conflicts.ts";
import { sweepGateWorktrees } from "./landing/sweep-gate-worktrees.ts";
import { exitOnCrash } from "./last-resort.ts";
import { startMcpProxy } from "./mcp-proxy.ts";
import { Supervisor } from "./processes/supervisor.ts";
import { sweepBookmarks } from "./providers/bookmark.ts";
import { sweepPrivateFiles } from "./providers/private-files.ts";
import { RelayLink } from "./relay-link.ts";
import { sweepTransfers } from "./remote/bundles.ts";
import { keepCopiesTidy } from "./tidy-copies.ts";
import { Sessions } from "./turns/sessions.ts";

interface RunnerOptions {
  home: Home;
  log: Logger;
  stopping: AbortSignal;
  onReady(): void;
}

/** Works for the relay until `stopping` fires. The caller must be the only runner of this home. */
export async function runRunner({ home, log, stopping: toldToStop, onReady }: RunnerOptions): Promise<void> {
  const crashed = exitOnCrash(home, log);
  const stopping = AbortSignal.any([toldToStop, crashed]);
  const { gates } = readHomeConfig(home);
  const condition = watchCondition(home);
  const supervisor = new Supervisor(home);
  const sessions = new Sessions();
  setMaxListeners(0, stopping);
  const link = new RelayLink(
    () => findOwnRelay(home),
    stopping,
    (error) => log.warn({ reason: error.message }, "waiting for the relay"),
  );

  // A runner that was killed leaves its agents running, in workspaces that this one is about to use.
  await stopRecorded(home);
  home.dropUnfinishedRecords("processes");
  sweepPrivateFiles(home);
  sweepBookmarks(home);
  await sweepTransfers(home);
  await sweepPassingFolders();
  const proxy = await startMcpProxy(link, (token) => sessions.withToken(token));
  const removeGateWorktrees = sweepGateWorktrees({ home, supervisor }, log);

  try {
    await enrol(home, link, condition());
    onReady();
    void keepCopiesTidy(home, stopping, log);
    void forecastConflicts({ home, link }, stopping, log);
    await runCommands(
      { home, link, supervisor, sessions, gateSlots: pLimit(gates), mcpUrl: proxy.url, toldToStop },
      stopping,
      log,
      condition,
    );
  } catch (error) {
    if (!stopping.aborted) throw explainRefusal(home, error);
  } finally {
    await stopRecorded(home);
    sweepPrivateFiles(home);
    proxy.close();
    await removeGateWorktrees();
  }
  if (crashed.aborted) process.exit(1);
}
