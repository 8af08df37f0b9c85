// The runner's line to the relay. A call waits out any outage, and takes effect once.

import { MusterClient, rideOut } from "../client/index.ts";
import type { Content } from "../client/transfer.ts";
import type { RelayAddress } from "../local/services.ts";
import type { ArtifactView } from "../protocol/artifacts.ts";
import { newId } from "../protocol/ids.ts";
import type { InputOf, OperationName, OutputOf } from "../protocol/operations/index.ts";

interface LinkOptions {
  project?: string | undefined;
  signal?: AbortSignal | undefined;
}

/** The other calls are harmless to repeat as they are. */
const keyed: OperationName[] = [
  "runners.register",
  "runners.resume",
  "turns.ask",
  "toolCalls.ask",
  "turns.report",
  "pluginStates.write",
];

export class RelayLink {
  /** Looked up for every try, since a restarted relay may listen on another port. */
  readonly #find: () => RelayAddress;
  readonly #stopping: AbortSignal;
  readonly #onOutage: (error: Error) => void;
  #runnerToken: string | undefined;

  constructor(find: () => RelayAddress, stopping: AbortSignal, onOutage: (error: Error) => void) {
    this.#find = find;
    this.#stopping = stopping;
    this.#onOutage = onOutage;
  }

  /** Trades the admin token, or a joined runner's key, for a token that can do only a runner's work. */
  async register<Name extends "runners.register" | "runners.resume">(name: Name, runner: InputOf<Name>): Promise<void> {
    const { token }: { token: string } = await this.call(name, runner);
    this.#runnerToken = token;
  }

  call<Name extends OperationName>(
    name: Name,
    input: InputOf<Name>,
    options: LinkOptions = {},
  ): Promise<OutputOf<Name>> {
    const idempotencyKey = keyed.includes(name) ? newId("call") : undefined;

    return this.withClient(
      (client, signal) => client.call(name, input, { idempotencyKey, repeatable: true, signal }),
      options,
    );
  }

  /** `open` is called again for every try. */
  upload(name: string, size: number, open: () => Content, options: LinkOptions): Promise<ArtifactView> {
    return this.withClient((client, signal) => client.upload({ name }, open(), { size, signal }), options);
  }

  /** `work` is called again for every try. */
  withClient<Result>(
    work: (client: MusterClient, signal: AbortSignal) => Promise<Result>,
    options: LinkOptions,
  ): Promise<Result> {
    return this.persist(
      ({ url, token }, signal) =>
        work(new MusterClient({ url, token: this.#runnerToken ?? token, project: options.project }), signal),
      options.signal,
    );
  }

  /** Repeats an attempt until the relay answers, the signal fires or the runner stops. */
  persist<Result>(
    attempt: (relay: RelayAddress, signal: AbortSignal) => Promise<Result>,
    signal = this.#stopping,
  ): Promise<Result> {
    let reported = false;
    const onOutage = (error: Error): void => {
      if (!reported) this.#onOutage(error);
      reported = true;
    };
    return rideOut(async () => attempt(this.#find(), signal), { signal, onOutage });
  }
}
