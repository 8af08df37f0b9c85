// A scratch repository with a branch for each submission, and two ways to land them: Muster, and a plain loop.

import { execFile } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import which from "which";
import { MusterClient } from "../../dist/client.js";
import { onCleanUp, scratchFolder } from "./scratch.js";

const cli = fileURLToPath(new URL("../../dist/muster.js", import.meta.url));
const patienceMs = 3_600_000;

/** A number from the environment, for a shorter run. */
export function setting(name, standard) {
  const value = Number(process.env[name] ?? standard);
  if (!(value >= 0)) throw new Error(`${name} must be a number.`);
  return value;
}

async function until(what, look, everyMs) {
  const deadline = performance.now() + patienceMs;
  while (performance.now() < deadline) {
    const seen = await look();
    if (seen) return seen;
    await sleep(everyMs);
  }
  throw new Error(`Gave up waiting for ${what}.`);
}

/** For `git fast-import`: a first commit on main, and branches that each add one file to it. */
function historyOf({ files, branches, bad }) {
  const data = (text) => `data ${Buffer.byteLength(text)}\n${text}\n`;
  const file = (path, text) => `M 100644 inline ${path}\n${data(text)}`;
  const commit = (branch) =>
    `commit refs/heads/${branch}\ncommitter Bench <bench@example.com> 1700000000 +0000\n${data(`Add ${branch}`)}`;

  const sources = Array.from({ length: files }, (_, n) => file(`src/${Math.floor(n / 100)}/${n}.txt`, `File ${n}\n`));
  const changes = branches.map((branch, place) => {
    const path = `${bad.includes(place) ? "broken" : "changes"}/${branch}`;
    return `${commit(branch)}from refs/heads/main\n${file(path, branch)}`;
  });
  return [commit("main"), ...sources, ...changes].join("");
}

/** `bad` lists the places of the submissions that fail the gate. */
export async function openRig({ submissions, bad = [], files = 10, gateSeconds = 0 }) {
  const root = scratchFolder();
  const [cwd, bin] = [join(root, "repository"), join(root, "bin")];
  for (const folder of [cwd, bin]) mkdirSync(folder);
  for (const tool of ["git", "sh", "sleep"]) symlinkSync(which.sync(tool), join(bin, tool));

  const env = { PATH: bin, HOME: root, GIT_CONFIG_NOSYSTEM: "1", GATE_LOG: join(root, "gate.log") };
  writeFileSync(join(root, ".gitconfig"), "[user]\nname = Bench\nemail = bench@example.com\n");
  writeFileSync(env.GATE_LOG, "");

  const run = (command, args, input) =>
    new Promise((resolve, reject) => {
      const child = execFile(command, args, { cwd, env }, (error, out) => (error ? reject(error) : resolve(out)));
      child.stdin.on("error", () => {}).end(input);
    });
  const git = (...args) => run("git", args);

  const branches = Array.from({ length: submissions }, (_, place) => `change-${place}`);
  await git("init", "--quiet", "--initial-branch=main");
  await run("git", ["fast-import", "--quiet"], historyOf({ files, branches, bad }));
  await git("reset", "--quiet", "--hard");
  // git rereads every file that is as new as its index, which it would not in a repository in use.
  await sleep(1100);
  await git("update-index", "--refresh");

  return {
    root,
    branches,
    run,
    git,
    gate: `${gateSeconds > 0 ? `sleep ${gateSeconds}; ` : ""}echo >> "$GATE_LOG"; [ ! -e broken ]`,
    gateRuns: () => readFileSync(env.GATE_LOG, "utf8").length,
    onMain: async (folder) => (await git("ls-tree", "--name-only", "main", `${folder}/`)).split("\n").length - 1,
  };
}

/** Rebase, test, fast-forward: one submission at a time, in one checkout. */
export async function landInLoop({ branches, gate, git, run }) {
  const start = performance.now();
  let gateMs = 0;

  for (const branch of branches) {
    await git("rebase", "--quiet", "main", branch);
    const gateStart = performance.now();
    await run("sh", ["-c", gate]);
    gateMs += performance.now() - gateStart;
    await git("update-ref", "refs/heads/main", branch);
  }

  const totalMs = performance.now() - start;
  return { totalMs, gitMs: totalMs - gateMs };
}

/** Queues every branch in order while the queue is paused, and then resumes it. */
export async function landWithMuster({ root, branches, gate, run, gateRuns, onMain }) {
  const muster = async (...args) => JSON.parse(await run(process.execPath, [cli, ...args, "--json"]));
  const tasks = branches.map((id) => ({ id, run: "true", attempts: 0, resumeWorkspace: { branch: id } }));
  writeFileSync(join(root, "plan.json"), JSON.stringify({ concurrency: tasks.length, tasks }));

  onCleanUp(() => muster("down"));
  const { repositoryId, target } = await muster("queue", "pause");
  const { url, token } = JSON.parse(readFileSync(join(root, ".muster/relay.json"), "utf8"));
  const client = new MusterClient({ url, token });
  const waiting = async () => (await client.call("queues.list", {})).queues[0]?.submissions ?? [];

  const startedAt = performance.now();
  const { plan: planId } = await muster("run", join(root, "plan.json"), "--gate", gate, "--detach");
  const view = () => client.call("plans.get", { planId });

  async function isAllQueued() {
    const stopped = (await view()).tasks.find(({ reason }) => reason);
    if (stopped) throw new Error(`${stopped.id} stopped: ${stopped.reason}`);
    return gateRuns() > 0 && (await waiting()).filter(({ status }) => status === "queued").length === tasks.length;
  }
  await until("the submissions", isAllQueued, 200);
  const queueingMs = performance.now() - startedAt;

  const ids = new Map((await waiting()).map(({ taskId, id }) => [taskId, id]));
  for (const id of branches.toReversed()) await client.call("submissions.bump", { submissionId: ids.get(id) });

  const resumedAt = performance.now();
  await client.call("queues.resume", { repositoryId, target });
  await until("the queue to drain", async () => (await waiting()).length === 0, 25);
  const drainedAt = performance.now();
  await until("the plan to end", async () => (await view()).status !== "running", 100);
  const clearingMs = performance.now() - drainedAt;

  if ((await onMain("broken")) > 0) throw new Error("A submission that fails the gate has landed.");
  const landed = await onMain("changes");
  await muster("down");
  return { queueingMs, landingMs: drainedAt - resumedAt, clearingMs, gateRuns: gateRuns(), landed };
}
