// agent-relay's workspace is Muster's project, and its key says which.

import { createHash } from "node:crypto";
import { name } from "../../protocol/fields.ts";
import { parseInput } from "../../protocol/problems.ts";
import type { Entrance } from "./settings.ts";

export function entranceFor(key: string): Entrance {
  if (key.startsWith("muster_")) return { token: key };

  // A key that agent-relay issued stands for a project of its own, so agents that shared it still meet.
  if (key.startsWith("rk_")) {
    const hash = createHash("sha256").update(key).digest("hex");
    return { project: `workspace-${hash.slice(0, 12)}`, createsProject: true };
  }
  return { project: parseInput(name.toLowerCase(), key) };
}
