// agent-relay 1.6.0, and a client for its socket. It runs with no network, so it can neither look for updates nor be
// reached from outside.

import { spawnSync } from "node:child_process";
import { createHash, randomUUID } from "node:crypto";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import which from "which";
import { onCleanUp, scratchFolder, startServer } from "./scratch.js";

export const peerName = "agent-relay 1.6.0";

const folder = fileURLToPath(new URL("../peer", import.meta.url));
const capabilities = { ack: true, resume: true, max_inflight: 256, supports_topics: true };

function install() {
  const installed = join(folder, "node_modules/.built");
  if (existsSync(installed)) return;

  console.error(`Installing ${peerName}. Its SQLite may have to be compiled, which takes about two minutes.`);
  // Only its two native modules may run their install scripts.
  for (const args of [
    ["ci", "--ignore-scripts", "--no-audit", "--no-fund"],
    ["rebuild", "better-sqlite3", "node-pty"],
  ]) {
    const { status } = spawnSync("npm", args, { cwd: folder, stdio: ["ignore", 2, 2] });
    if (status !== 0) throw new Error(`Could not install ${peerName}.`);
  }
  writeFileSync(installed, "");
}

/** A frame is its length in four bytes, then JSON. */
function readFrames(socket, onFrame) {
  let unread = Buffer.alloc(0);

  socket.on("data", (chunk) => {
    unread = Buffer.concat([unread, chunk]);
    while (unread.length >= 4 && unread.length >= 4 + unread.readUInt32BE()) {
      const end = 4 + unread.readUInt32BE();
      onFrame(JSON.parse(unread.subarray(4, end)));
      unread = unread.subarray(end);
    }
  });
}

function joinAs(path, agent, onMessage) {
  const socket = connect(path);
  onCleanUp(() => socket.destroy());

  function write(type, payload, to) {
    const json = Buffer.from(JSON.stringify({ v: 1, type, id: randomUUID(), ts: Date.now(), to, payload }));
    const length = Buffer.alloc(4);
    length.writeUInt32BE(json.length);
    socket.write(Buffer.concat([length, json]));
  }

  return new Promise((resolve, reject) => {
    socket.on("error", reject);
    readFrames(socket, (frame) => {
      if (frame.type === "WELCOME") resolve({ send: (to, body) => write("SEND", { kind: "message", body }, to) });
      if (frame.type === "PING") write("PONG", frame.payload);
      if (frame.type === "DELIVER") {
        onMessage?.(frame.from);
        write("ACK", { ack_id: frame.id, seq: frame.delivery.seq });
      }
    });
    write("HELLO", { agent, capabilities });
  });
}

export async function startPeer() {
  const unshare = which.sync("unshare", { nothrow: true });
  if (!unshare) throw new Error(`${peerName} is run in a network namespace, which needs Linux and \`unshare\`.`);
  install();

  const home = scratchFolder();
  const project = join(home, "project");
  const data = join(home, ".agent-relay");
  mkdirSync(join(project, ".git"), { recursive: true });
  mkdirSync(data);
  writeFileSync(join(data, "update-cache.json"), JSON.stringify({ lastCheck: Date.now(), latestVersion: "1.6.0" }));

  const socket = join(data, createHash("sha256").update(project).digest("hex").slice(0, 12), "relay.sock");
  const cli = join(folder, "node_modules/.bin/agent-relay");
  const command = [unshare, "--map-root-user", "--net", process.execPath, cli, "up", "--no-spawn", "--no-dashboard"];
  await startServer(peerName, command, {
    cwd: project,
    env: { HOME: home, AGENT_RELAY_LOG_LEVEL: "WARN" },
    ready: () => existsSync(socket),
  });

  const waiting = new Map();
  await joinAs(socket, "reader", (from) => waiting.get(from)?.());

  /** The peer acknowledges nothing to a sender, so the function that this gives resolves when the reader has it. */
  async function addSender(name) {
    const { send } = await joinAs(socket, name);
    return (body) =>
      new Promise((resolve, reject) => {
        const timer = setTimeout(() => reject(new Error(`${peerName} dropped a message.`)), 30_000);
        waiting.set(name, () => resolve(clearTimeout(timer)));
        send("reader", body);
      });
  }

  return { addSender };
}
