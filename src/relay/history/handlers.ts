import { MusterError } from "../../protocol/errors.ts";
import { getAgentByName } from "../agents/index.ts";
import type { Call, Handlers } from "../call.ts";
import { getOwnCommand } from "../runners/index.ts";
import { systemStream } from "../store/store.ts";
import { readEvents } from "./events.ts";
import { appendChunk, logTopic } from "./logs.ts";

/** An agent's token sees only the events about that agent. */
async function agentToFollow({ db, caller, projectId }: Call, name?: string): Promise<string | undefined> {
  if (caller.role !== "agent") {
    return name === undefined ? undefined : (await getAgentByName(db, projectId, name)).id;
  }

  if (name === undefined || name.toLowerCase() === caller.name) return caller.id;
  throw new MusterError("forbidden", "An agent can follow only its own events.");
}

export const historyHandlers: Handlers<"activity.list" | "logs.append"> = {
  async "activity.list"(call, input) {
    if (input.stream === "system" && call.caller.role !== "admin") {
      throw new MusterError("forbidden", "Only an admin can read the system stream.");
    }

    const { planId, after, limit, waitMs } = input;
    const stream = input.stream === "system" ? systemStream : call.projectId;
    const agentId = await agentToFollow(call, input.for);
    return call.until(
      { waitMs, topic: stream },
      () => call.read((db) => readEvents(db, { stream, planId, agentId, after, limit })),
      (page) => page.events.length > 0,
    );
  },

  async "logs.append"(call, { commandId, chunkId, entries }) {
    const command = await getOwnCommand(call.db, call, commandId);
    await call.write((tx) => appendChunk(tx, command, chunkId, entries), { lock: logTopic(command.planId) });
    return {};
  },
};
