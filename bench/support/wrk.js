import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import which from "which";

const script = fileURLToPath(new URL("post.lua", import.meta.url));

export function requireWrk() {
  if (!which.sync("wrk", { nothrow: true })) throw new Error("The load comes from wrk. Install it: apt install wrk");
}

/** Posts `input` over one connection for each token, each waiting for its reply. Every reply must be a 200. */
export async function postWithWrk(url, { input, tokens, seconds }) {
  const flags = ["--threads", 1, "--connections", tokens.length, "--duration", seconds, "--timeout", 30];
  const args = [...flags, "--script", script, url, "--", JSON.stringify(input), ...tokens];
  const { stdout } = await promisify(execFile)("wrk", args.map(String));

  const { accepted, failed, seconds: took } = JSON.parse(stdout.trim().split("\n").at(-1));
  if (failed > 0) throw new Error(`${failed} requests to ${url} failed.\n${stdout}`);
  return { accepted, perSecond: accepted / took };
}
