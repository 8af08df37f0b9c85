import { MusterError } from "../protocol/errors.ts";
import { suggest } from "../protocol/suggest.ts";
import { listSome } from "../protocol/text.ts";

interface Waiting {
  id: string;
  planId: string | null;
  taskId: string | null;
}

interface Wording {
  /** As in "in the queue". */
  place: string;
  /** The hint for when nothing waits. */
  ifEmpty: string;
}

/** A review or a submission, by its own id, or by its task's if only one plan has such a task waiting. */
export function pickWaiting<Item extends Waiting>(items: Item[], name: string, { place, ifEmpty }: Wording): Item {
  const [found, ...others] = items.filter(({ id, taskId }) => id === name || taskId === name);
  if (!found) {
    const tasks = items.flatMap(({ taskId }) => taskId ?? []);
    throw new MusterError("not_found", `"${name}" is not ${place}.`, tasks.length > 0 ? suggest(name, tasks) : ifEmpty);
  }
  if (others.length === 0) return found;

  const choices = listSome([found, ...others].map(({ id, planId }) => `${id} (${planId})`));
  throw new MusterError("invalid_input", `Several plans have a task "${name}" ${place}.`, `Name one of ${choices}.`);
}
