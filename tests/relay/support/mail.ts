import { openRelay } from "./relay.ts";

export function mailbox(call, token?) {
  const inbox = async (input = {}) => (await call("inbox.read", input)).messages;

  return {
    call,
    token,
    inbox,
    bodies: async () => (await inbox()).map(({ body }) => body),
    send: (to, body, more = {}) => call("messages.send", { to, body, ...more }),
    states: async (id) =>
      Object.fromEntries((await call("messages.get", { id })).deliveries.map(({ to, state }) => [to, state])),
    /** Reads and acknowledges all that waits. */
    async drain() {
      const messages = await inbox();
      await call("inbox.ack", { ids: messages.map(({ id }) => id) });
      return messages;
    },
  };
}

export async function join(relay, name, profile = {}, operation = "agents.create") {
  const agent = await relay.call(operation, { name, ...profile });
  return { ...mailbox(relay.as(agent.token), agent.token), name: agent.name };
}

/** A relay with the person and three attached agents. */
export async function openOffice(store, limits = {}) {
  const relay = await openRelay(store, limits);
  const ann = await join(relay, "ann", { tags: ["backend"], team: "red" });
  const bob = await join(relay, "bob", { tags: ["backend", "db"], team: "blue" });
  const cat = await join(relay, "cat", { team: "red" });
  return { relay, ann, bob, cat, user: mailbox(relay.call) };
}
