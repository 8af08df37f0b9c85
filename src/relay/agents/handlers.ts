import { MusterError } from "../../protocol/errors.ts";
import { newId } from "../../protocol/ids.ts";
import { issueToken } from "../access/index.ts";
import type { Handlers } from "../call.ts";
import { getRunner } from "../runners/index.ts";
import type { Transaction } from "../store/store.ts";
import type { AgentRow } from "../store/tables.ts";
import { freeName, personName } from "./names.ts";
import { findAgentByName, getAgent, getSpawned } from "./queries.ts";
import { getOwnTurn } from "./turns.ts";
import { listWorkspaces, liveStates } from "./workspaces.ts";

type Names = "agents.create" | "agents.list" | "workspace.list" | "turns.begin" | "turns.report";

async function issueAgentToken(tx: Transaction, { id, name }: Pick<AgentRow, "id" | "name">): Promise<string> {
  const { token } = await issueToken(tx, { name, role: "agent", projectId: tx.projectId, holderId: id });
  return token;
}

export const agentHandlers: Handlers<Names> = {
  "agents.create": (call, { name }) =>
    call.write(
      async (tx) => {
        if (name === personName || (await findAgentByName(tx.db, tx.projectId, name))) {
          const hint = `"${await freeName(tx.db, tx.projectId, name)}" is free.`;
          throw new MusterError("name_taken", `The name "${name}" is taken in this project.`, hint);
        }

        const id = newId("agent");
        await tx.db
          .insertInto("agents")
          .values({ id, projectId: tx.projectId, name, kind: "attached", state: "idle", createdAt: tx.now })
          .execute();
        tx.emit("agent.registered", { agentId: id }, { name });
        return { id, name, token: await issueAgentToken(tx, { id, name }) };
      },
      { secret: true },
    ),

  async "agents.list"({ db, projectId }) {
    const agents = await db
      .selectFrom("agents")
      .select(["id", "name", "kind", "state", "provider", "planId", "taskId"])
      .where("projectId", "=", projectId)
      .where("state", "in", [...liveStates, "stopping"])
      .orderBy("name")
      .execute();
    return { agents };
  },

  "workspace.list": (call) =>
    call.read(async (db) => ({ workspaces: await listWorkspaces(db, await getSpawned(db, call.caller.id)) })),

  "turns.begin": (call, { turnId, needsToken }) =>
    call.write(
      async (tx) => {
        const turn = await getOwnTurn(tx.db, call, turnId);
        const { generation } = await getRunner(tx.db, call.caller.id);
        if (turn.begunBy !== null && turn.begunBy !== generation) {
          return { lost: true, sessionId: null, token: null };
        }

        await tx.db
          .updateTable("turns")
          .set({ begunBy: generation, clockFrom: tx.now })
          .where("id", "=", turnId)
          .execute();
        const agent = await getAgent(tx.db, turn.agentId);
        const token = needsToken ? await issueAgentToken(tx, agent) : null;
        return { lost: false, sessionId: agent.sessionId, token };
      },
      { secret: true },
    ),

  "turns.report": (call, { turnId, usage, notice, ...session }) =>
    call.write(async (tx) => {
      const turn = await getOwnTurn(tx.db, call, turnId);
      if (usage) await tx.db.updateTable("turns").set(usage).where("id", "=", turnId).execute();
      if (session.sessionId || session.account) {
        await tx.db.updateTable("agents").set(session).where("id", "=", turn.agentId).execute();
      }
      if (notice) tx.emit("agent.notice", turn, { text: notice });
      return {};
    }),
};
