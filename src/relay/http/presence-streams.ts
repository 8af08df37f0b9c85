// An open stream stands for an attached agent's heartbeats, and tells it of mail that should wake it. Those of a
// project are renewed in one write, by the replica that holds them, so they lapse with the agent or with the replica.

import type { ServerResponse } from "node:http";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import type { Context } from "hono";
import { limits } from "../../protocol/limits.ts";
import { heartbeatMs } from "../../protocol/mail.ts";
import { renewPresence } from "../agents/index.ts";
import { invoke, type Visit } from "../invoke.ts";
import type { Store } from "../store/store.ts";
import { keepAlive, streamHeaders } from "./event-stream.ts";
import { admitRequest, readInput } from "./read-request.ts";

/**
 * A frozen process or a machine that has vanished leaves its connection open, and only a new stream proves that the
 * agent is there. So a stream lasts this long for each that is open, and a relay of any size opens them at one rate.
 */
const lifeForEachMs = 2500;

interface Holder {
  agentId: string;
  response: ServerResponse;
}

async function tellOfMail(visit: Visit, response: ServerResponse, lifeMs: number): Promise<void> {
  const endsAt = performance.now() + lifeMs;

  for (let after = "0"; performance.now() < endsAt && !visit.signal.aborted; ) {
    const waiting = { ...visit, streamWaitMs: Math.max(1, endsAt - performance.now()) };
    const news = await invoke(waiting, "inbox.unread", { after, waitMs: limits.waitMs });
    // An agent that has stopped reading would have the rest pile up here. Its next stream begins with what is unread.
    if (news.wakingFrom.length === 0 || response.writableNeedDrain) return;

    response.write(`data: ${JSON.stringify(news)}\n\n`);
    after = news.cursor;
  }
}

export class PresenceStreams {
  readonly #store: Store;
  readonly #byProject = new Map<string, Set<Holder>>();
  #count = 0;
  #renewing: NodeJS.Timeout | undefined;

  constructor(store: Store) {
    this.#store = store;
  }

  async serve(context: Context): Promise<Response> {
    const visit = await admitRequest(this.#store, context);
    await invoke(visit, "agents.heartbeat", (await readInput(context)).input);

    const response: ServerResponse = context.env.outgoing;
    response.writeHead(200, streamHeaders).write(keepAlive);
    const release = this.#hold(visit.projectId, { agentId: visit.caller.id, response });

    // The token was revoked, the database is away or the relay is stopping. The agent learns which when it reconnects.
    await tellOfMail(visit, response, Math.max(heartbeatMs, this.#count * lifeForEachMs)).catch(() => {});
    release();
    response.end();
    return RESPONSE_ALREADY_SENT;
  }

  /** Returns the function that lets it go. */
  #hold(projectId: string, holder: Holder): () => void {
    const holders = this.#byProject.get(projectId) ?? new Set();
    this.#byProject.set(projectId, holders.add(holder));
    this.#count += 1;
    this.#renewing ??= setInterval(() => {
      for (const [id, ofProject] of this.#byProject) void this.#renew(id, [...ofProject]);
    }, heartbeatMs);

    return () => {
      holders.delete(holder);
      if (holders.size === 0) this.#byProject.delete(projectId);
      this.#count -= 1;
      if (this.#count > 0) return;

      clearInterval(this.#renewing);
      this.#renewing = undefined;
    };
  }

  /** An agent hears from the relay only once it is renewed. One that is not loses its stream, and opens another. */
  async #renew(projectId: string, holders: Holder[]): Promise<void> {
    const agentIds = holders.map(({ agentId }) => agentId);
    const renewed = await this.#store
      .write({ projectId, actor: "relay" }, (tx) => renewPresence(tx, agentIds))
      .catch(() => new Set());

    for (const { agentId, response } of holders) {
      if (response.writableEnded) continue;
      if (renewed.has(agentId)) response.write(keepAlive);
      else response.destroy();
    }
  }
}
