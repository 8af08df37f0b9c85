// Takes Muster out of all but its own folder. It deletes no work and no history: the last steps are the person's.

import { existsSync } from "node:fs";
import { Git } from "../../local/git.ts";
import type { Home } from "../../local/home.ts";
import { workVariables } from "../../local/own-variables.ts";
import { listRepositories } from "../../local/repositories.ts";
import { quote } from "../../local/sandbox/confine.ts";
import { findFolder } from "../../local/workspace-folder.ts";
import { MusterError } from "../../protocol/errors.ts";
import { count, listSome } from "../../protocol/text.ts";
import { clients } from "../connect/clients.ts";
import { Context } from "../context.ts";
import { Output, plain } from "../output.ts";
import disconnect from "./disconnect.ts";
import down from "./down.ts";
import service from "./service.ts";

/** What a step would answer is only progress here. */
class StepOutput extends Output {
  override result(_document: object, lines: () => string[]): void {
    this.progress(...lines());
  }
}

function refuseUnsavedWork(home: Home): void {
  const folders = home
    .recordIds("workspaces")
    .flatMap((id) => findFolder(home, id)?.path ?? [])
    .filter((path) => existsSync(path));
  if (folders.length === 0) return;

  const message = `${count(folders.length, "workspace")} may hold work that is saved nowhere else: ${listSome(folders, 3)}.`;
  const hint = "Run `muster up`, then `muster cancel` and `muster gc` in each repository. They save the work first.";
  throw new MusterError("wrong_state", message, hint);
}

async function findSavedWork(home: Home): Promise<{ repository: string; refs: number }[]> {
  const found = [];
  for (const { checkout } of listRepositories(home).filter((each) => existsSync(each.checkout))) {
    const listing = await new Git(checkout, workVariables()).attempt(["for-each-ref", "refs/muster/"]);
    found.push({ repository: checkout, refs: listing.stdout.split("\n").length - 1 });
  }
  return found.filter(({ refs }) => refs > 0);
}

export default async function uninstall({ home, out }: Context): Promise<number> {
  refuseUnsavedWork(home);
  const step = new Context(new StepOutput(out.json), {});
  await down(step);
  // A plan may have started before the runner stopped.
  refuseUnsavedWork(home);

  await service(step, ["uninstall"], {});
  const hasClients = Object.values(clients).some((client) => client(home).isInstalled);
  const code = hasClients ? await disconnect(step, []) : 0;

  const savedWork = await findSavedWork(home);
  const next = [`rm -rf ${quote(home.root)}`, "npm uninstall -g muster-relay"];
  out.result({ savedWork, next }, () => [
    ...savedWork.map(({ repository, refs }) => plain(`${repository} keeps ${count(refs, "ref")} under refs/muster/.`)),
    ...(savedWork.length > 0
      ? ["In each, `muster rescue` lists the work that never landed, and `muster gc` drops the refs of what did."]
      : []),
    "To delete Muster's history, settings and logs, and then the program:",
    ...next.map((command) => plain(`  ${command}`)),
  ]);
  return code;
}
