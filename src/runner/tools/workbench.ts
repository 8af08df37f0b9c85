import type { Policy, Site } from "../../protocol/commands.ts";
import { type Job, openRepository } from "../job.ts";
import { gitAt } from "../workspaces/place.ts";
import { placeOfTurn } from "../workspaces/shared.ts";
import { dispatch } from "./dispatch.ts";
import { workspaceTools } from "./table.ts";
import type { Workbench } from "./tool.ts";

interface Opening extends Pick<Workbench, "workspaceId" | "permit" | "launch"> {
  site: Site;
  policy: Policy;
}

/** Starts nothing and needs no closing, so it can be made for each turn or each call. */
export function openWorkbench(job: Job, { site, workspaceId, policy, permit, launch }: Opening): Workbench {
  const repository = openRepository(job.home, site);
  const { path, branch, port } = placeOfTurn(job.home, workspaceId);

  return {
    job,
    workspaceId,
    workspace: path,
    branch,
    policy,
    repository,
    git: gitAt(repository, { id: workspaceId, path, port }),
    launch,
    permit,
    tools: workspaceTools,
    call(call) {
      return dispatch(this, call);
    },
  };
}
