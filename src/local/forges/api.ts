// A forge's REST API, through `gh api` or `glab api`. They take the same arguments.

import { hasCode, MusterError } from "../../protocol/errors.ts";
import { clip, paragraphs } from "../../protocol/text.ts";
import type { Git } from "../git.ts";
import { runUnattended } from "../run-unattended.ts";

export interface Cli {
  command: string;
  host: string;
  headers: string[];
}

const timeoutMs = 60_000;
const pageSize = 100;
const mostPages = 20;

export class ForgeApi {
  readonly #git: Git;
  readonly #cli: Cli;
  readonly #signal: AbortSignal | undefined;

  constructor(git: Git, cli: Cli, signal?: AbortSignal) {
    // A person who forces colour would get it inside the JSON.
    this.#git = git.in(git.cwd, { NO_COLOR: "1", CLICOLOR_FORCE: "0", GH_FORCE_TTY: "" });
    this.#cli = cli;
    this.#signal = signal;
  }

  async send<Reply>(method: string, path: string, body?: object): Promise<Reply> {
    const { command, host, headers } = this.#cli;
    const args = [
      ...["api", "--hostname", host, "--method", method],
      ...headers.flatMap((header) => ["--header", header]),
      ...(body ? ["--header", "Content-Type: application/json", "--input", "-"] : []),
      path,
    ];

    const limits = { timeoutMs, signal: this.#signal, input: body && JSON.stringify(body) };
    const { code, stdout, stderr } = await runUnattended(this.#git, command, args, limits).catch((error) => {
      if (!hasCode(error, "ENOENT")) throw error;
      const hint = `Install it, and run \`${command} auth login\`.`;
      throw new MusterError("invalid_input", `Pull requests on ${host} need ${command}, which is not on PATH.`, hint);
    });
    if (code === 0) return JSON.parse(stdout);
    throw new Error(clip(paragraphs(stderr.trim() || `${command} failed.`, stdout.trim()), 2000));
  }

  get<Reply>(path: string): Promise<Reply> {
    return this.send("GET", path);
  }

  /** Undefined where the forge answers 404. */
  find<Reply>(path: string): Promise<Reply | undefined> {
    return this.get<Reply>(path).catch((error) => {
      if (!/\bHTTP 404\b/.test(String(error))) throw error;
      return undefined;
    });
  }

  /** `field` names the list, in a reply that wraps it. */
  async list<Item>(path: string, query: Record<string, string> = {}, field?: string): Promise<Item[]> {
    const items: Item[] = [];

    for (let page = 1; page <= mostPages && items.length === (page - 1) * pageSize; page += 1) {
      const search = new URLSearchParams({ ...query, per_page: String(pageSize), page: String(page) });
      const reply = await this.get<Item[] & Record<string, Item[]>>(`${path}?${search}`);
      items.push(...(field ? (reply[field] ?? []) : reply));
    }
    return items;
  }
}
