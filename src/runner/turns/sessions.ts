// The agent processes that this runner keeps between turns, by workspace.

import { Lanes } from "../lanes.ts";
import type { Conversation } from "../providers/provider.ts";

export interface Session {
  conversation: Conversation;
  token: string;
  /** What it was started with. A turn that asks for anything else needs a new process. */
  startedWith: string;
  /** Whether the conversation has seen its task. */
  briefed: boolean;
}

export class Sessions {
  readonly #byWorkspace = new Map<string, Session>();
  readonly #lanes = new Lanes();

  /** Runs work once no other is under way in the workspace. */
  exclusively<Result>(workspaceId: string, work: () => Promise<Result>): Promise<Result> {
    return this.#lanes.run(workspaceId, work);
  }

  find(workspaceId: string): Session | undefined {
    return this.#byWorkspace.get(workspaceId);
  }

  add(workspaceId: string, session: Session): void {
    this.#byWorkspace.set(workspaceId, session);
  }

  hasToken(token: string): boolean {
    return [...this.#byWorkspace.values()].some((session) => session.token === token);
  }

  async close(workspaceId: string): Promise<void> {
    await this.#byWorkspace.get(workspaceId)?.conversation.close();
    this.#byWorkspace.delete(workspaceId);
  }

  /** Resolves when nothing that a turn started can write to the workspace any more. */
  end(workspaceId: string): Promise<void> {
    return this.exclusively(workspaceId, () => this.close(workspaceId));
  }
}
