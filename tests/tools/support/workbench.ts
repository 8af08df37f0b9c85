// The workspace tools on a real repository, called as a provider in the runner calls them.

import { rmSync } from "node:fs";
import { onTestFinished } from "vitest";
import { Git } from "../../../src/local/git.ts";
import { Home } from "../../../src/local/home.ts";
import { textOfAnswer } from "../../../src/protocol/tool-calls.ts";
import { judge } from "../../../src/runner/permissions/judge.ts";
import { Supervisor } from "../../../src/runner/processes/supervisor.ts";
import { dispatch } from "../../../src/runner/tools/dispatch.ts";
import { workspaceTools } from "../../../src/runner/tools/table.ts";
import { Machine } from "../../support/machine.ts";

/** Nobody is there to ask, so whatever the mode would put to the person is refused. */
export function workbenchWith(files, { mode = "open" } = {}) {
  const machine = new Machine();
  onTestFinished(() => rmSync(machine.root, { recursive: true, force: true }));
  machine.git("init", "--quiet", "--initial-branch=main");
  machine.commit(files);

  const home = new Home(machine.home);
  const logged = [];
  const notices = [];
  const stopping = new AbortController();
  const log = (kind, text, facts) => logged.push({ kind, text, ...facts });
  const link = { call: async (_operation, { text }) => notices.push(text) };
  const command = { id: "command-1", project: "default" };
  const bench = {
    job: { home, supervisor: new Supervisor(home), signal: stopping.signal, log, link, command },
    repository: { checkout: machine.repository },
    workspaceId: "workspace-1",
    workspace: machine.repository,
    branch: "main",
    policy: { mode, commands: [], allow: [] },
    git: new Git(machine.repository, machine.env),
    tools: workspaceTools,
    call: (call) => dispatch(bench, call),
    async permit(action) {
      const { is, reason, title } = judge(action, bench);
      return { allowed: is === "allowed", reason: reason ?? `Asked: ${title}` };
    },
  };

  async function attempt(name, input = {}) {
    const answer = await dispatch(bench, { name, input, id: `call-${logged.length}` });
    return { ...answer, text: textOfAnswer(answer) };
  }

  async function expecting(isError, name, input) {
    const answer = await attempt(name, input);
    if (answer.isError !== isError) throw new Error(`${name} ${isError ? "succeeded" : "failed"}: ${answer.text}`);
    return answer.text;
  }

  const call = (name, input) => expecting(false, name, input);
  const refusal = (name, input) => expecting(true, name, input);
  return { machine, bench, logged, notices, stopping, attempt, call, refusal };
}
