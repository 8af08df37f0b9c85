// As much of git as the queue can tell apart: commits of flat files, a three-way merge, and one target.
import { hashOf } from "../support/runner.ts";

/** The files that make a tree fail its gate every time. `left` and `right` do so only together. */
export function faultsOf(files) {
  const bad = Object.keys(files).filter((path) => files[path] === "bad");
  return files.left && files.right ? [...bad, "right"] : bad;
}

export function changedPaths({ parent, files }) {
  return Object.keys(files).filter((path) => files[path] !== parent.files[path]);
}

export function merge(ground, work) {
  const paths = changedPaths(work).filter((path) => ground.files[path] !== work.files[path]);
  return {
    changes: Object.fromEntries(paths.map((path) => [path, work.files[path]])),
    conflicts: paths.filter((path) => ground.files[path] !== work.parent.files[path]),
  };
}

export class Repository {
  commits = new Map();
  /** The paths that the person has edited and not committed. */
  edited = new Set();
  target = this.commit(undefined, { readme: "start" });

  /** `origin` is the submission that the commit is, or is a candidate for. */
  commit(parent, changes, origin?) {
    const files = { ...parent?.files, ...changes };
    const tree = hashOf(JSON.stringify(Object.entries(files).sort()));
    const commit = { id: hashOf(`commit ${this.commits.size}`), parent, files, tree, origin };
    this.commits.set(commit.id, commit);
    return commit;
  }

  commitOutside(changes) {
    this.target = this.commit(this.target, changes);
  }

  repair() {
    const faults = faultsOf(this.target.files);
    if (faults.length > 0) this.commitOutside(Object.fromEntries(faults.map((path) => [path, ""])));
  }

  /** Newest first. */
  history() {
    const commits = [];
    for (let commit = this.target; commit; commit = commit.parent) commits.push(commit);
    return commits;
  }
}
