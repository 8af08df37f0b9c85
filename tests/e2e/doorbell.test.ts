// When the doorbell rings, with stand-ins for the clients' ends of it. interactive.test.ts rings the real ones.

import { once } from "node:events";
import { existsSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { attach, onRoster } from "../support/attached.ts";
import { isFullRun } from "../support/full-run.ts";
import { bareMachine } from "../support/machine.ts";

async function withSocket(client = "claude-code") {
  const machine = bareMachine();
  const path = machine.path("inbox.sock");
  const rings = [];
  const socket = createServer(async (connection) => {
    const [auth, { message }] = (await text(connection))
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    if (auth.token === "its-token") rings.push(message.content);
  });
  await once(socket.listen(path), "listening");
  onTestFinished(() => socket.close());

  const env = { CLAUDE_CODE_MESSAGING_SOCKET: path, CLAUDE_CODE_MESSAGING_TOKEN: "its-token" };
  const agent = await attach(machine, { client, env, args: ["--name=me"] });
  const other = await attach(machine, { args: ["--name=other"] });
  await Promise.all([agent.name(), other.name()]);
  return { machine, agent, other, rings };
}

/** A ring that must not have happened would have come before the one for this. */
async function expectOnlyRingFromOther({ other, rings }, earlier = 0) {
  await other.call("relay_send_message", { to: "me", body: "Marker" });
  await expect.poll(() => rings.at(-1)).toContain("from other (");
  expect(rings).toHaveLength(earlier + 1);
}

test("rings once for a burst of mail, with the inbox tool's name and no body, and again after it is read", async () => {
  const setting = await withSocket();
  const { machine, agent, rings } = setting;
  await expect.poll(() => onRoster(machine, "me")).toMatchObject({ wakeable: true });

  for (const body of ["First secret", "Second secret", "Third secret"]) await machine.json("send", "me", body);

  await expect.poll(() => rings[0]).toMatch(/from user.*relay_inbox.*relay_send_message/);
  expect(rings[0]).not.toContain("secret");
  expect(await agent.inbox()).toHaveLength(3);
  await expectOnlyRingFromOther(setting, 1);
});

test("does not ring for mail that an inbox wait takes, or for channel talk", async () => {
  const setting = await withSocket();
  const { machine, agent } = setting;

  const waiting = agent.inbox({ wait: true });
  await machine.json("send", "me", "Awaited");
  expect(await waiting).toEqual(["Awaited"]);
  await machine.json("send", "#general", "Chatter");

  await expectOnlyRingFromOther(setting);
});

test.runIf(isFullRun)("rings under a new name, and after the relay has restarted", async () => {
  const { machine, agent, rings } = await withSocket();
  await agent.call("relay_name", { name: "renamed" });
  await machine.json("down");
  await machine.json("up", "--port=0");

  await machine.json("send", "renamed", "Hello");

  await expect.poll(() => rings).toHaveLength(1);
});

test("tells senders that a client cannot be woken, though it inherited Claude Code's socket", async () => {
  const { machine } = await withSocket("gemini-cli-mcp-client");

  const { deliveries } = await machine.json("send", "me", "Hello");

  expect(deliveries[0].note).toContain("cannot be woken");
  expect(await onRoster(machine, "me")).toMatchObject({ provider: "gemini", wakeable: false });
});

test("counts Codex as wakeable only while it has shown its thread and its program takes the doorbell", async () => {
  const machine = bareMachine();
  const script = '#!/bin/sh\n[ ! -e "$SCRATCH/broken" ] && echo "$@" > "$SCRATCH/rung"\n';
  const command = machine.write(machine.path("opt/codex"), script, { mode: 0o755 });
  machine.write(`${machine.home}/config.yaml`, { providers: { codex: { command } } });
  const agent = await attach(machine, { client: "codex-mcp-client", args: ["--name=me"] });
  const callFromThread = () => agent.call("relay_name", {}, { meta: { threadId: "thread-1" } });
  const isWakeable = async () => (await onRoster(machine, "me")).wakeable;

  await agent.name();
  expect(await isWakeable()).toBe(false);
  await callFromThread();
  await expect.poll(isWakeable).toBe(true);

  const broken = machine.write(machine.path("broken"));
  await machine.json("send", "me", "Hello");
  await expect.poll(isWakeable).toBe(false);

  rmSync(broken);
  await callFromThread();
  await expect
    .poll(() => (existsSync(machine.path("rung")) ? machine.read(machine.path("rung")) : ""))
    .toMatch(/^queue --thread=thread-1 --message=Muster has mail/);
});
