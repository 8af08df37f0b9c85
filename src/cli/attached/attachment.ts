// An attached agent's identity: getting one, getting it back, changing it and giving it up.

import { EventEmitter } from "node:events";
import { rmSync } from "node:fs";
import { homedir } from "node:os";
import { type CallOptions, type Connection, MusterClient } from "../../client/client.ts";
import { type Hold, holdPresence } from "../../client/hold-presence.ts";
import { folderProject, rememberProject } from "../../local/folder-project.ts";
import type { Home } from "../../local/home.ts";
import { isWithin } from "../../local/paths.ts";
import { hasCode, MusterError } from "../../protocol/errors.ts";
import { newId } from "../../protocol/ids.ts";
import type { InputOf, OperationName, OutputOf } from "../../protocol/operations/index.ts";
import { defaultName } from "./default-name.ts";
import { rideOutBriefly } from "./outages.ts";
import { leaveForTheDead, leaveWith, recordToken } from "./records.ts";
import { type Relay, RelayFinder } from "./relay-finder.ts";
import type { Entrance, Profile, Settings } from "./settings.ts";
import { entranceFor } from "./workspace-key.ts";

export interface Identity {
  name: string;
  project: string | undefined;
  token: string;
  issuer: string;
  /** A token that the person supplied has none. It is theirs, and is never given up. */
  record?: string;
}

/** Emits `change` when it has a new identity. */
export class Attachment extends EventEmitter<{ change: [] }> {
  /** Known once the client has introduced itself. */
  client = "agent";
  readonly #home: Home;
  readonly #settings: Settings;
  readonly #finder: RelayFinder;
  #profile: Profile;
  #entrance: Entrance;
  #waitsToRegister: boolean;
  #identity: Identity | undefined;
  /** The name to ask for first, after a token has stopped working. */
  #formerName: string | undefined;
  /** An attach whose answer was lost is repeated under its key, or it would find its own name taken. */
  readonly #attachKeys = new Map<string, string>();
  #started: Promise<void> | undefined;
  #changes: Promise<unknown> = Promise.resolve();
  #hasLeft = false;

  constructor(home: Home, settings: Settings) {
    super();
    const { project, workspaceKey, relayUrl, profile, waitsToRegister = false } = settings;
    this.#home = home;
    this.#settings = settings;
    this.#finder = new RelayFinder(home, relayUrl);
    this.#profile = profile;
    this.#entrance = { ...(workspaceKey && entranceFor(workspaceKey)), ...(project && { project }) };
    this.#waitsToRegister = waitsToRegister;
  }

  get current(): Identity | undefined {
    return this.#identity;
  }

  /** One try at an operation, as the agent. It attaches first if it has to. */
  call<Name extends OperationName>(name: Name, input: InputOf<Name>, options?: CallOptions): Promise<OutputOf<Name>> {
    return this.#asAgent((connection) => new MusterClient(connection).call(name, input, options));
  }

  holdPresence(hold: Hold): Promise<void> {
    return this.#asAgent((connection) => holdPresence(connection, hold));
  }

  async #asAgent<Result>(attempt: (connection: Connection) => Promise<Result>): Promise<Result> {
    for (let isRepeat = false; ; isRepeat = true) {
      const { url, identity } = await this.#attached();
      try {
        return await attempt({ url, token: identity.token });
      } catch (error) {
        if (!hasCode(error, "unauthorized") || isRepeat) throw error;
        this.#forget(identity);
      }
    }
  }

  async whoAmI(): Promise<Identity> {
    return (await rideOutBriefly(() => this.#attached())).identity;
  }

  /** Takes another name or profile. If that is refused, it stays who it was. */
  register(change: Profile): Promise<Identity> {
    return this.#change(async (relay) => {
      const profile = { ...this.#profile, ...change };
      const former = this.#identity;
      const keepsName = former !== undefined && former.name === profile.name;
      const keepsProfile = change.about === undefined && change.tags === undefined;
      if (keepsName && (keepsProfile || !former.record)) return former;

      // Only an attach sets a profile, and it takes only a name that is offline.
      if (keepsName) await this.#giveUp(former, relay);
      const identity = await this.#attach(relay, profile, this.#entrance);
      this.#profile = { ...profile, exact: this.#settings.keepsName };
      this.#waitsToRegister = false;
      return identity;
    });
  }

  /** Moves to another project, which becomes the folder's. Returns its name. */
  enter(entrance: Entrance): Promise<string> {
    return this.#change(async (relay) => {
      const wanted = { token: this.#entrance.token, ...entrance };
      const { projects } = await (await this.#asPerson(relay, wanted)).call("projects.list", {});
      const project = wanted.project ?? projects[0]?.name ?? "";

      const isThere = this.#identity?.project === project;
      if (!isThere && !this.#waitsToRegister) await this.#attach(relay, this.#profile, wanted);
      this.#entrance = wanted;
      this.#remember(project);
      return project;
    });
  }

  leave(): Promise<void> {
    this.#hasLeft = true;
    return this.#inTurn(async () => {
      if (this.#identity) await this.#giveUp(this.#identity, this.#finder.find());
    });
  }

  #inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.#changes.then(work);
    this.#changes = result.catch(() => {});
    return result;
  }

  /** Only the first use starts the services: a person who stops them later means it. */
  async #withRelay<Result>(work: (relay: Relay) => Promise<Result>): Promise<Result> {
    this.#started ??= this.#finder.start();
    await this.#started;

    return this.#inTurn(() => {
      if (this.#hasLeft) throw new MusterError("wrong_state", "This agent has left.");
      const relay = this.#finder.find();
      if (this.#identity && this.#identity.issuer !== relay.issuer) this.#forget(this.#identity);
      return work(relay);
    });
  }

  #change<Result>(work: (relay: Relay) => Promise<Result>): Promise<Result> {
    return rideOutBriefly(() => this.#withRelay(work));
  }

  #attached(): Promise<{ url: string; identity: Identity }> {
    return this.#withRelay(async (relay) => ({
      url: relay.url,
      identity: this.#identity ?? (await this.#getIdentity(relay)),
    }));
  }

  async #getIdentity(relay: Relay): Promise<Identity> {
    const { agentToken, project } = this.#settings;
    if (agentToken) return this.#borrow(relay, agentToken);
    if (this.#waitsToRegister) {
      throw new MusterError("wrong_state", "You are not registered.", "Call register_agent first.");
    }

    const name = this.#formerName;
    if (name !== undefined) {
      try {
        return await this.#attach(relay, { ...this.#profile, name, exact: true }, this.#entrance);
      } catch (error) {
        if (!hasCode(error, "name_taken")) throw error;
      }
    }

    const identity = await this.#attach(relay, this.#profile, this.#entrance);
    if (project !== undefined && project === identity.project) this.#remember(project);
    return identity;
  }

  async #borrow({ url, issuer }: Relay, token: string): Promise<Identity> {
    try {
      const { name } = await new MusterClient({ url, token }).call("agents.heartbeat", {});
      return this.#become({ name, project: undefined, token, issuer });
    } catch (error) {
      if (!hasCode(error, "unauthorized") && !hasCode(error, "forbidden")) throw error;
      const hint = "Unset it, or set it to a token from POST /api/agents.";
      throw new MusterError("forbidden", "RELAY_AGENT_TOKEN is not the token of an agent on this relay.", hint);
    }
  }

  async #asPerson({ url, token: own }: Relay, entrance: Entrance): Promise<MusterClient> {
    const token = entrance.token ?? own;
    if (token === undefined) {
      const hint = "Set RELAY_WORKSPACE_KEY to a token from that relay, or unset RELAY_BASE_URL.";
      throw new MusterError("forbidden", `There is no token for the relay at ${url}.`, hint);
    }

    if (entrance.createsProject && entrance.project) {
      await new MusterClient({ url, token }).call("projects.create", { name: entrance.project }).catch((error) => {
        if (!hasCode(error, "name_taken")) throw error;
      });
    }
    const project = entrance.project ?? (entrance.token ? undefined : folderProject(this.#home, this.#finder.otherUrl));
    return new MusterClient({ url, token, project });
  }

  async #attach(relay: Relay, profile: Profile, entrance: Entrance): Promise<Identity> {
    const person = await this.#asPerson(relay, entrance);
    await leaveForTheDead(this.#home, relay);

    const input = { ...profile, name: profile.name ?? defaultName(this.client), client: this.client };
    const request = JSON.stringify([input, entrance]);
    const idempotencyKey = this.#attachKeys.get(request) ?? newId("attach");
    this.#attachKeys.set(request, idempotencyKey);
    const { name, project, token } = await person.call("agents.attach", input, { idempotencyKey });
    this.#attachKeys.clear();

    const { issuer } = relay;
    const record = recordToken(this.#home, token, issuer);
    // If the relay has gone again, the former name goes offline for lack of heartbeats.
    if (this.#identity) await this.#giveUp(this.#identity, relay).catch(() => {});
    this.#entrance = { ...entrance, project };
    return this.#become({ name, project, token, issuer, record });
  }

  #become(identity: Identity): Identity {
    this.#identity = identity;
    this.#formerName = identity.name;
    this.emit("change");
    return identity;
  }

  async #giveUp(identity: Identity, { url, issuer }: Relay): Promise<void> {
    if (identity.record && identity.issuer === issuer) await leaveWith(url, identity.token);
    this.#forget(identity);
  }

  #forget(identity: Identity): void {
    if (identity.record) rmSync(identity.record, { force: true });
    if (this.#identity === identity) this.#identity = undefined;
  }

  /** An editor may start its servers in the person's home, which would carry the choice to every folder of theirs. */
  #remember(project: string): void {
    if (!isWithin(process.cwd(), homedir())) rememberProject(this.#home, project, this.#finder.otherUrl);
  }
}
