// What must be true once the plan is over, judged from git, the agents' journal and the machine.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { listProcesses } from "../../src/local/process-table.ts";
import { attempts, budgetTurns, isDoomed } from "./workload.ts";

function lines(text) {
  return text.split("\n").filter(Boolean);
}

function occurrences(text, part) {
  return text.split(part).length - 1;
}

export function checkTarget(rig, tasks) {
  const { machine } = rig;
  const passed = new Set(lines(machine.read(machine.path("passed"))));
  const history = lines(machine.git("log", "--format=%H %(trailers:key=Muster-Task,valueonly,separator=%x20)", "main"));
  const age = new Map(history.map((line, index) => [line.slice(0, 40), index]));
  const moves = lines(machine.git("log", "--walk-reflogs", "--format=%H %T %gs", "main"));

  for (const [index, move] of moves.slice(0, -1).entries()) {
    const [commit, tree] = move.split(" ");
    const isForward = age.get(commit) <= age.get(moves[index + 1].slice(0, 40));
    rig.check(isForward, `Promise 2: the target was forced: ${move}`);
    rig.check(move.includes("The person's") || passed.has(tree), `Promise 2: this never passed the gate: ${move}`);
  }
  rig.check(machine.git("log", "--format=%h", "main", "--", "broken") === "", "Promise 2: broken work has landed.");

  for (const { id, status, commit, reason } of tasks) {
    const part = rig.workload.parts[id];
    const commits = history.filter((line) => line.endsWith(` ${id}`)).map((line) => line.slice(0, 40));
    rig.check(commits.join() === (commit ?? ""), `Promise 2: ${id} is ${status}, with the commits [${commits}].`);
    rig.check((status === "landed") !== isDoomed(part), `${id} ended ${status}. ${reason}`);
    rig.check(status === "landed" || reason, `Promise 5: ${id} is ${status} with no reason.`);

    const file = part.kind === "command" ? `work/${id}.txt` : part.shares;
    if (file && status === "landed") {
      rig.check(occurrences(machine.read(file), `[${id}]`) === 1, `Promise 2: ${file} does not hold ${id} once.`);
    }
  }
}

export function checkWorkKept(rig) {
  const { machine } = rig;
  const saved = lines(machine.git("for-each-ref", "--format=%(refname)", "refs/muster/saved"));
  const notesIn = (...args) => new Set(lines(machine.git("grep", "-h", "-o", "\\[note [0-9.]*\\]", ...args)));
  const kept = notesIn("main", ...saved, "--", "work");

  for (const { task, workspace, note } of rig.journal("wrote")) {
    rig.check(kept.has(note), `Promise 3: ${note} of ${task} in ${workspace} has neither landed nor been saved.`);
  }
  machine.git("fsck", "--no-dangling");
}

export function checkSpending(rig) {
  const prompts = rig.journal("prompted");

  for (const { id, kind } of Object.values(rig.workload.parts)) {
    const count = (type, matches = () => true) =>
      rig.eventsOf(type).filter((event) => event.taskId === id && matches(event.data)).length;
    const own = prompts.filter(({ task }) => task === id);
    const withoutMail = own.filter(({ mail }) => mail.length === 0).length;

    const setbacks = count("turn.ended", ({ outcome }) => outcome !== "succeeded");
    const answers = count("request.closed", ({ status }) => status === "approved");
    const causes = count("task.started") + count("task.returned") + count("task.reminded") + setbacks + answers;
    rig.check(withoutMail <= causes, `Promise 6: ${id} was prompted ${withoutMail} times, for ${causes} causes.`);

    const returns = count("task.returned");
    rig.check(returns <= attempts * (1 + count("task.retried")), `Promise 7: ${id} came back ${returns} times.`);
    rig.check(kind !== "spender" || own.length <= budgetTurns, `Promise 7: ${id} took ${own.length} turns.`);
  }
}

/** Of the run's processes, those that are not its own, PostgreSQL's or among `services`. */
export function checkNoProcess(rig, services) {
  const expected = [1, process.pid, ...services.map((service) => rig.machine.service(service).pid)];

  for (const { pid } of listProcesses().filter((each) => !expected.includes(each.pid))) {
    try {
      const command = readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ");
      rig.check(/^(\S*\/)?postgres\b/.test(command) || command === "", `A process is left: ${command}`);
    } catch (error) {
      if (error.code !== "ENOENT" && error.code !== "ESRCH") throw error;
    }
  }
}

export function checkNoWorktree(rig) {
  const { machine } = rig;
  const listed = lines(machine.git("worktree", "list")).slice(1);
  const folders = ["worktrees", "gates", "processes", "ports", "launches"].flatMap((folder) =>
    existsSync(join(machine.home, folder))
      ? readdirSync(join(machine.home, folder)).map((name) => `${folder}/${name}`)
      : [],
  );
  const temporary = readdirSync(machine.env.TMPDIR).filter((name) => name.startsWith("muster-"));
  for (const left of [...listed, ...folders, ...temporary]) rig.check(false, `This is left: ${left}`);
}
