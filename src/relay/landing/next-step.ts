// What the queue does next with a batch. The batch is a stack of candidates on the target, each holding those
// below it. If the whole fails, halving finds the shortest part that fails, and whatever passes lands at once.

export interface Layer {
  submissionId: string;
  candidate: string;
  tree: string;
}

export interface Failure {
  step: "setup" | "gate";
  reason: string;
  output: string;
}

export interface Batch {
  base: string;
  baseTree: string;
  layers: Layer[];
  /** This many layers have passed together, and have yet to land. */
  passed: number;
  /** The fewest layers that have failed together. `runs` counts the failures of that very tree. */
  failed: { length: number; runs: number; failure: Failure } | null;
  /** Set once the base has been tested for this batch. */
  baseChecked: boolean;
}

/** What is known of the base. `ignored` means that the person wants the work judged whatever the base's state. */
export type BaseState = "green" | "red" | "unknown" | "ignored";

export type QueueStep =
  /** A length of 0 is the bare base. */
  { do: "check" | "move"; length: number } | { do: "blame" | "hold"; failure: Failure };

/** `batch` has at least one layer. */
export function nextStep({ layers, passed, failed, baseChecked }: Batch, base: BaseState): QueueStep {
  if (passed > 0) return { do: "move", length: passed };
  if (!failed) return { do: "check", length: layers.length };
  if (failed.length > 1) return { do: "check", length: Math.floor(failed.length / 2) };

  // A setup can fail for reasons outside the tree, such as the network, so an earlier pass proves little.
  const isInDoubt = base === "unknown" || (base === "green" && failed.failure.step === "setup");
  if (isInDoubt && !baseChecked) return { do: "check", length: 0 };
  if (base === "red") return { do: "hold", failure: failed.failure };
  return failed.runs < 2 ? { do: "check", length: 1 } : { do: "blame", failure: failed.failure };
}

export function afterFailure(batch: Batch, length: number, failure: Failure): Batch {
  const runs = batch.failed?.length === length ? batch.failed.runs + 1 : 1;
  return { ...batch, failed: { length, runs, failure } };
}

export function afterPass(batch: Batch, length: number): Batch {
  return { ...batch, passed: length, failed: batch.failed?.length === length ? null : batch.failed };
}

export function afterMove({ layers, failed }: Batch, length: number, top: Layer): Batch {
  return {
    base: top.candidate,
    baseTree: top.tree,
    layers: layers.slice(length),
    passed: 0,
    failed: failed && { ...failed, length: failed.length - length },
    baseChecked: false,
  };
}

/** Keeps the lowest layers, and whatever is known of them alone. */
export function cutBatch(batch: Batch, length: number): Batch {
  const { layers, passed, failed } = batch;
  return {
    ...batch,
    layers: layers.slice(0, length),
    passed: passed > length ? 0 : passed,
    failed: failed && failed.length > length ? null : failed,
  };
}
