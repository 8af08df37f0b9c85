// Finds the forge behind a remote.

import { MusterError } from "../../protocol/errors.ts";
import { type ForgeName, forgeNames } from "../../protocol/repository-config.ts";
import type { Git } from "../git.ts";
import { ForgeApi } from "./api.ts";
import type { Forge } from "./forge.ts";
import { github } from "./github.ts";
import { gitlab } from "./gitlab.ts";

const forges = {
  github: { command: "gh", headers: ["X-GitHub-Api-Version: 2022-11-28"], connect: github },
  gitlab: { command: "glab", headers: [], connect: gitlab },
};

/** Takes `https://host/a/b`, `ssh://git@host:22/a/b.git` and `git@host:a/b.git`. */
function parseAddress(url: string): { host: string; project: string } | undefined {
  const withScheme = /^\w+:\/\/(?:[^/]*@)?([\w.-]+)(?::\d+)?\/(.+)$/;
  const likeScp = /^(?:[^@/]+@)?([\w.-]+):(?!\/\/)\/?(.+)$/;
  const [, host, path] = withScheme.exec(url) ?? likeScp.exec(url) ?? [];
  if (!host || !path) return undefined;

  // Both forges also take ssh on port 443, under another name.
  const webHost = host.toLowerCase().replace(/^(ssh|altssh)\.(?=git(hub|lab)\.com$)/, "");
  return { host: webHost, project: path.replace(/(\.git)?\/*$/, "") };
}

export async function openForge(
  git: Git,
  { remote, forge }: { remote: string; forge?: ForgeName | undefined },
  signal?: AbortSignal,
): Promise<Forge> {
  // `insteadOf` may expand an alias into the forge's address, or turn that address into a local mirror's.
  const address =
    parseAddress(await git.run(["remote", "get-url", "--", remote])) ??
    parseAddress((await git.ask(["config", "--get", `remote.${remote}.url`])) ?? "");
  if (!address) {
    const hint = 'Set "land.remote" in muster.yaml to a remote on GitHub or GitLab.';
    throw new MusterError("invalid_input", `${remote} is not on a forge, so it takes no pull requests.`, hint);
  }

  const { host, project } = address;
  const name = forge ?? forgeNames.find((known) => host.includes(known));
  if (!name) {
    const hint = `Set "land.forge" in muster.yaml to ${forgeNames.join(" or ")}.`;
    throw new MusterError("invalid_input", `Cannot tell which forge ${host} is.`, hint);
  }

  const { connect, ...cli } = forges[name];
  return connect(new ForgeApi(git, { ...cli, host }, signal), project);
}
