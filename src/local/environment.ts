// A plan runs in the environment of the shell that started it. That can hold API keys, so it is kept in a
// private file for the plan's life and never reaches the relay.

import { rmSync } from "node:fs";
import { delimiter } from "node:path";
import { MusterError } from "../protocol/errors.ts";
import { newId } from "../protocol/ids.ts";
import { readRecord, writeRecord } from "./files.ts";
import type { Home } from "./home.ts";
import { readHomeConfig } from "./home-config.ts";
import { type InstalledProvider, installedProviders } from "./installed-providers.ts";
import { isWithin } from "./paths.ts";

export type Variables = Record<string, string>;

export interface Environment {
  variables: Variables;
  providers: Record<string, InstalledProvider>;
}

/** What tells a process that it runs inside an agent, a task or a git hook. */
const parentMarkers = [
  /^MUSTER_(AGENT_TOKEN|PROCESS|PLAN|TASK|INPUT_.*)$/,
  /^(CLAUDECODE|CLAUDE_PROJECT_DIR|CLAUDE_ENV_FILE)$/,
  /^CLAUDE_CODE_(ENTRYPOINT|EXECPATH|SESSION_ID|CHILD_SESSION|SSE_PORT|MESSAGING_.*)$/,
  /^CODEX_(THREAD_ID|SESSION_ID|CI|SANDBOX.*)$/,
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|PREFIX|AUTHOR_DATE|COMMITTER_DATE)$/,
  /^(PWD|OLDPWD|INIT_CWD|npm_config_local_prefix|npm_package_.*|npm_lifecycle_.*)$/,
];
const relayAccess = /^MUSTER_(TOKEN|URL|DATABASE_URL)$/;

function ownVariablesLess(patterns: RegExp[]): Variables {
  const kept = Object.entries(process.env).filter(([name]) => !patterns.some((pattern) => pattern.test(name)));
  return Object.fromEntries(kept) as Variables;
}

/** This process's variables, for a relay or runner that will outlive it. */
export function serviceVariables(): Variables {
  return ownVariablesLess(parentMarkers);
}

/** This process's variables, for git, agents and gates. */
export function workVariables(): Variables {
  return ownVariablesLess([...parentMarkers, relayAccess]);
}

/** Tools that are installed in the person's checkout would test that checkout and not the workspace. */
function awayFrom(checkout: string, { VIRTUAL_ENV: virtualEnv, ...variables }: Variables): Variables {
  const folders = (variables.PATH ?? "").split(delimiter).filter((folder) => !isWithin(checkout, folder));
  const keepsVirtualEnv = virtualEnv !== undefined && !isWithin(checkout, virtualEnv);
  return { ...variables, PATH: folders.join(delimiter), ...(keepsVirtualEnv && { VIRTUAL_ENV: virtualEnv }) };
}

function currentEnvironment(home: Home): Environment {
  return { variables: workVariables(), providers: installedProviders(readHomeConfig(home)) };
}

export function saveEnvironment(home: Home, checkout: string): string {
  const id = newId("environment");
  const { variables, providers } = currentEnvironment(home);
  writeRecord(home.record("environments", id), { variables: awayFrom(checkout, variables), providers });
  return id;
}

/** A plan that was started through the API has no saved environment, and gets the runner's. */
export function loadEnvironment(home: Home, id: string | null): Environment {
  const environment = id === null ? currentEnvironment(home) : readRecord<Environment>(home.record("environments", id));
  if (environment) return environment;
  throw new MusterError("not_found", "The plan's saved environment is gone.", "`muster retry` saves a new one.");
}

export function forgetEnvironment(home: Home, id: string): void {
  rmSync(home.record("environments", id), { force: true });
}
