// The life of a plugin's module or MCP server: started when it is needed, stopped when idle, and set aside after a crash.

import stripAnsi from "strip-ansi";
import type { Variables } from "../../local/environment.ts";
import type { Plugin } from "../../local/extensions/plugins.ts";
import { explain, MusterError } from "../../protocol/errors.ts";
import { clip, clipStart, formatDuration, paragraphs } from "../../protocol/text.ts";
import type { Job } from "../job.ts";
import { afterTimeAwake } from "../processes/run-to-end.ts";
import type { Supervised } from "../processes/supervisor.ts";
import { tellPerson } from "../tell-person.ts";
import type { Output, Workbench } from "../tools/tool.ts";
import type { Connecting, Connection, SourceTool } from "./connection.ts";

interface Run {
  connection: Promise<Connection>;
  /** Its reason is what the calls under way fail with. */
  closing: AbortController;
}

const startMs = 30_000;
const idleMs = 5 * 60_000;
const firstPauseMs = 60_000;
const longestPauseMs = 3_600_000;
const saidCharacters = 700;

export class Source {
  readonly plugin: Plugin;
  /** Undefined for the module. */
  readonly #server: string | undefined;
  readonly #variables: Variables;
  #run: Run | undefined;
  #tools: SourceTool[] | undefined;
  #calls = 0;
  #usedAt = Date.now();
  #crashes = 0;
  #outage: { error: MusterError; until: number; isTold: boolean } | undefined;

  constructor(plugin: Plugin, server: string | undefined, variables: Variables) {
    this.plugin = plugin;
    this.#server = server;
    this.#variables = { ...variables, MUSTER_PLUGIN: plugin.folder };
  }

  /** None while it is set aside. A module is not started for this, since its manifest has them. */
  async list(job: Job): Promise<SourceTool[]> {
    this.#usedAt = Date.now();
    if (this.#server === undefined) {
      const declared = Object.entries(this.plugin.tools);
      this.#tools = declared.map(([name, { description, input }]) => ({ name, description, inputSchema: input }));
    }
    if (!this.#isAway())
      this.#tools ??= await this.#open(job).connection.then(
        ({ tools }) => tools,
        () => undefined,
      );

    await this.#tellOfOutage(job);
    return this.#isAway() ? [] : (this.#tools ?? []);
  }

  async call(tool: string, input: unknown, bench: Workbench, timeoutMs: number): Promise<Output> {
    if (this.#isAway()) throw this.#outage?.error;

    const run = this.#open(bench.job);
    const cancelTimeout = afterTimeAwake(timeoutMs, () =>
      this.#crash(run, `did not finish ${tool} within ${formatDuration(timeoutMs)}, and was stopped.`),
    );
    this.#calls += 1;

    try {
      const connection = await run.connection;
      const signal = AbortSignal.any([bench.job.signal, run.closing.signal]);
      signal.throwIfAborted();
      const output = await connection.call(tool, input, bench, signal);
      this.#crashes = 0;
      return output;
    } catch (error) {
      await this.#tellOfOutage(bench.job);
      throw run.closing.signal.reason ?? error;
    } finally {
      cancelTimeout();
      this.#calls -= 1;
      this.#usedAt = Date.now();
    }
  }

  /** Why it has no tools just now. */
  absence(): string | undefined {
    return this.#isAway() ? explain(this.#outage?.error) : undefined;
  }

  isIdle(): boolean {
    return this.#calls === 0 && !this.#isAway() && Date.now() - this.#usedAt > idleMs;
  }

  stop(why: string): void {
    this.#run?.closing.abort(new MusterError("wrong_state", `The plugin ${this.plugin.name} ${why}`));
    this.#run = undefined;
  }

  #isAway(): boolean {
    return Date.now() < (this.#outage?.until ?? 0);
  }

  async #tellOfOutage(job: Job): Promise<void> {
    if (!this.#outage || this.#outage.isTold) return;
    this.#outage.isTold = true;
    await tellPerson(job, explain(this.#outage.error));
  }

  #crash(run: Run, how: string, said = ""): void {
    if (this.#run !== run) return;

    const pauseMs = Math.min(longestPauseMs, firstPauseMs * 2 ** this.#crashes);
    const who = this.#server === undefined ? "The plugin" : `The MCP server ${this.#server} of the plugin`;
    const news = `${who} ${this.plugin.name} ${how} Its tools are away for ${formatDuration(pauseMs)}.`;
    const error = new MusterError("wrong_state", paragraphs(news, stripAnsi(said).trim()));

    this.#crashes += 1;
    this.#outage = { error, until: Date.now() + pauseMs, isTold: false };
    this.#tools = undefined;
    this.#run = undefined;
    run.closing.abort(error);
  }

  async #connect(connecting: Connecting): Promise<Connection> {
    if (this.#server === undefined) return (await import("./connect-module.ts")).connectModule(connecting);
    return (await import("./connect-server.ts")).connectServer(connecting, this.#server);
  }

  #open({ supervisor }: Job): Run {
    if (this.#run) return this.#run;

    const closing = new AbortController();
    const { signal: closed } = closing;
    let said = "";

    const start: Connecting["start"] = (program): Supervised["child"] => {
      closed.throwIfAborted();
      const { child, ended, stop } = supervisor.start({ ...program, cwd: this.plugin.folder });
      child.stderr.setEncoding("utf8").on("data", (chunk: string) => {
        said = clipStart(said + chunk, saidCharacters);
      });
      closed.addEventListener("abort", () => void stop());
      void ended.then(({ how }) => this.#crash(run, `${how}.`, said));
      return child;
    };

    const cancelTimeout = afterTimeAwake(startMs, () =>
      this.#crash(run, `did not start within ${formatDuration(startMs)}.`, said),
    );
    const lose = (why: string): void => this.#crash(run, "stopped answering.", clip(why, saidCharacters));
    const connection = this.#connect({ plugin: this.plugin, variables: this.#variables, start, lose, closed })
      .catch((error) => {
        this.#crash(run, "did not start.", paragraphs(explain(error), said));
        throw closed.reason;
      })
      .finally(cancelTimeout);

    const run = { connection, closing };
    this.#run = run;
    return run;
  }
}
