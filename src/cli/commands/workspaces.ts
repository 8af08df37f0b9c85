import { openCheckout } from "../../local/checkout.ts";
import { sizeOf } from "../../local/workspace-folder.ts";
import { formatBytes } from "../../protocol/settings.ts";
import { count } from "../../protocol/text.ts";
import type { Context } from "../context.ts";
import { listHoldings, whyKept } from "../holdings.ts";
import { plain, table } from "../output.ts";

export default async function workspaces(context: Context): Promise<undefined> {
  const { out } = context;
  const holdings = await listHoldings(context, await openCheckout());
  const left = holdings.flatMap((holding) => {
    const why = whyKept(holding);
    return why ? { ...holding, ...why, sizeBytes: 0 } : [];
  });
  for (const workspace of left) workspace.sizeBytes = workspace.folder ? await sizeOf(workspace.folder) : 0;

  const shown = left.filter(({ kept }) => kept !== "landed");
  const rows = shown.map(({ id, task, agent, status, folder, sizeBytes, kept, detail }) => [
    id,
    task ?? agent,
    status,
    folder ? formatBytes(sizeBytes) : "-",
    kept,
    out.colors.dim(plain(detail)),
  ]);
  const landed = left.length - shown.length;

  out.result({ workspaces: left }, () => [
    ...(rows.length > 0 ? table(rows) : ["No workspace is in use or holds work."]),
    ...(landed > 0 ? [`\`muster gc\` drops the refs of ${count(landed, "workspace")} whose work has landed.`] : []),
  ]);
}
