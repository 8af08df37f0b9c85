// The workspace tools, in the order that they are listed.

import { applyPatch } from "./apply-patch.ts";
import { batch } from "./batch.ts";
import { checkpoint } from "./checkpoint.ts";
import { code } from "./code.ts";
import { diff } from "./diff.ts";
import { edit } from "./edit.ts";
import { exportFile } from "./export-file.ts";
import { guide } from "./guide.ts";
import { importFile } from "./import-file.ts";
import { jobKill, jobList, jobOutput } from "./jobs.ts";
import { overview } from "./overview.ts";
import { read } from "./read.ts";
import { readOutput } from "./read-output.ts";
import { search } from "./search.ts";
import { shell } from "./shell.ts";
import type { WorkspaceTool } from "./tool.ts";
import { write } from "./write.ts";

export const workspaceTools: WorkspaceTool[] = [
  overview,
  read,
  write,
  edit,
  applyPatch,
  search,
  code,
  shell,
  jobOutput,
  jobKill,
  jobList,
  batch,
  checkpoint,
  diff,
  exportFile,
  importFile,
  guide,
  readOutput,
];
