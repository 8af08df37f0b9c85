// The layout of MUSTER_HOME, which the CLI and the runner on one machine share.

import { mkdirSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join, resolve } from "node:path";
import { settingsPath } from "./settings-file.ts";

export type Service = "relay" | "runner";

type RecordKind =
  | "repositories"
  | "mirrors"
  | "clones"
  | "environments"
  | "workspaces"
  | "shared"
  | "scratch"
  | "context-records"
  | "processes"
  | "machines"
  | "suspended"
  | "gates"
  | "pinned-profiles"
  | "models"
  | "conversations"
  | "folders"
  | "slack"
  | "shelves"
  | "attached";

export class Home {
  readonly root: string;

  constructor(root = process.env.MUSTER_HOME || join(homedir(), ".muster")) {
    mkdirSync(resolve(root), { recursive: true, mode: 0o700 });
    // git reports real paths, and workspaces are compared with them.
    this.root = realpathSync(resolve(root));
  }

  get config(): string {
    return settingsPath(this.root, "config");
  }

  get database(): string {
    return join(this.root, "muster.db");
  }

  get runnerId(): string {
    return join(this.root, "runner-id");
  }

  /** Where a running service says how to find it. */
  serviceFile(service: Service): string {
    return join(this.root, `${service}.json`);
  }

  lock(name: string): string {
    return join(this.root, `${name}.lock`);
  }

  log(service: Service): string {
    return join(this.folder("logs"), `${service}.log`);
  }

  /** The file for one of the small records that this machine keeps by id. */
  record(kind: RecordKind, id: string): string {
    return join(this.folder(kind), `${id}.json`);
  }

  /** A record that is still being written has another ending, and is left out. */
  recordIds(kind: RecordKind): string[] {
    return readdirSync(this.folder(kind)).flatMap((file) => (file.endsWith(".json") ? basename(file, ".json") : []));
  }

  /** Removes what a kill left half written. Only the one process that writes such records may do this. */
  dropUnfinishedRecords(kind: RecordKind): void {
    const folder = this.folder(kind);
    for (const file of readdirSync(folder)) if (!file.endsWith(".json")) rmSync(join(folder, file), { force: true });
  }

  folder(name: string): string {
    const folder = join(this.root, name);
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    return folder;
  }
}
