// What a runner does for each command, to a repository in memory. Each is safe to repeat, as the real ones are.
import { ends } from "../support/runner.ts";
import { changedPaths, faultsOf, merge } from "./repository.ts";

/** `changesOf` says what a task writes. `flakes` says whether a tree's first gate run fails for no reason. */
export function createExecutors(repository, { changesOf, flakes }) {
  const workspaces = new Map();
  const submissions = new Map();
  const gateRuns = [];
  const commitOf = (id) => repository.commits.get(id);

  function runGate(commit) {
    const isFirst = !gateRuns.some((run) => run.commit.tree === commit.tree);
    const passed = faultsOf(commit.files).length === 0 && !(isFirst && flakes(commit.files));
    const output = `The output of run ${gateRuns.length + 1}.`;
    gateRuns.push({ commit, passed, output });
    return passed ? { outcome: "passed", tree: commit.tree } : { ...ends.failed, output };
  }

  function stackOne(base, top, submission) {
    const onTop = merge(top, submission.commit);
    if (onTop.conflicts.length === 0 && Object.keys(onTop.changes).length > 0) {
      const { id, tree } = repository.commit(top, onTop.changes, submission);
      return { outcome: "stacked", candidate: id, tree };
    }

    const { changes, conflicts } = merge(base, submission.commit);
    if (conflicts.length > 0) {
      submission.conflictsWithTarget = true;
      return { outcome: "conflicted", paths: conflicts, against: "" };
    }
    if (Object.keys(changes).length > 0) return { outcome: "deferred" };

    submission.isOnTargetAlready = true;
    return { outcome: "unchanged" };
  }

  const isObstructed = (commit) => changedPaths(commit).some((path) => repository.edited.has(path));

  const executors = {
    "workspace.create"({ workspaceId, name }) {
      workspaces.set(workspaceId, { taskId: name.split("-")[0], base: repository.target, turns: 0 });
      return { ...ends.created, base: repository.target.id };
    },

    "turn.run"({ workspaceId }) {
      const workspace = workspaces.get(workspaceId);
      // An agent whose work has come back rebases it first.
      if (workspace.turns > 0) workspace.base = repository.target;
      workspace.changes = changesOf(workspace.taskId, workspace.turns);
      workspace.turns += 1;
      return { outcome: "succeeded", text: "" };
    },

    "workspace.submit"({ workspaceId, submissionId }) {
      const { taskId, base, changes } = workspaces.get(workspaceId);
      const submission = submissions.get(submissionId) ?? { id: submissionId, taskId, workspaceId };
      submission.commit ??= repository.commit(base, changes, submission);
      submissions.set(submissionId, submission);

      const paths = changedPaths(submission.commit);
      return paths.length > 0 ? { ...ends.pinned, commit: submission.commit.id, paths } : { outcome: "unchanged" };
    },

    "agent.stop": () => ends.stopped,

    "target.check": ({ green }) =>
      green.includes(repository.target.tree) ? ends.targetPassed : runGate(repository.target),

    "landing.stack"({ works }) {
      const base = repository.target;
      let top = base;

      const results = works.map(({ submissionId }) => {
        const result = stackOne(base, top, submissions.get(submissionId));
        if (result.candidate) top = commitOf(result.candidate);
        return { submissionId, ...result };
      });
      return { outcome: "stacked", base: base.id, baseTree: base.tree, results };
    },

    "landing.check": ({ candidate }) => runGate(commitOf(candidate)),

    "landing.move"({ base, layers }, isWithdrawn) {
      const top = commitOf(layers.at(-1).candidate);
      if (repository.history().includes(top)) return ends.moved;
      if (repository.target.id !== base) return { outcome: "outdated" };
      if (isWithdrawn) return ends.withdrawn;

      const blocked = layers
        .filter(({ candidate }) => isObstructed(commitOf(candidate)))
        .map(({ submissionId }) => ({ submissionId, reason: "your edits are in the way." }));
      if (blocked.length > 0) return { outcome: "obstructed", blocked, clearsByItself: true };

      repository.target = top;
      return ends.moved;
    },

    "landing.watch": () => ({ outcome: "cleared" }),
  };

  function isStillWatching({ type, input, withdrawn }) {
    if (type !== "landing.watch" || withdrawn) return false;
    return input.work ? isObstructed(commitOf(input.work.commit)) : repository.target.id === input.base;
  }

  function execute({ type, input, withdrawn }) {
    // A move that is withdrawn may have happened before a crash, so only its executor can say.
    return withdrawn && type !== "landing.move" ? ends.withdrawn : executors[type](input, withdrawn);
  }

  return { workspaces, submissions, gateRuns, isStillWatching, execute };
}
