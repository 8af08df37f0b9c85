import { announce } from "../../local/services.ts";
import { runRunner } from "../../runner/run-runner.ts";
import type { Context } from "../context.ts";
import { claimOrRefuse, openServiceLog, untilToldToStop } from "../foreground.ts";

export default async function runner({ home, out }: Context): Promise<undefined> {
  claimOrRefuse(home.lock("runner"), `Another runner is already working in ${home.root}.`);
  const log = openServiceLog();

  function onReady(): void {
    announce(home, "runner");
    log.info("the runner is ready");
    out.result({ pid: process.pid }, () => ["The runner is ready. Ctrl-C stops it and its agents."]);
  }

  await runRunner({ home, log, onReady, stopping: untilToldToStop() });
}
