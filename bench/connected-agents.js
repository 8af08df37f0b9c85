// What one relay spends on holding agents that are connected and have nothing to do. It reads /proc, so it needs Linux.

import { EventEmitter } from "node:events";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { messageBody, startMuster } from "./support/muster.js";
import { follow } from "./support/plain-http.js";
import { createDatabase } from "./support/postgres.js";
import { processorMs } from "./support/processor-time.js";
import { cleanUp, onCleanUp, waitFor } from "./support/scratch.js";
import { importSource } from "./support/source.js";

const agentCount = Number(process.env.BENCH_AGENTS ?? 2000);
const cases = new RegExp(process.env.BENCH_CASES ?? "");
const callsAtOnce = 32;
/** An agent that sends no heartbeat is marked offline a minute after it was made, and the jobs ease off 30 s later. */
const settleMs = 100_000;
/** Five rounds of keep-alives, and three of the renewal of presence. */
const idleMs = 75_000;
const never = new Promise(() => {});

function peakMegabytesOf(pid) {
  return (Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) * 1024) / 1e6;
}

function holdStream({ url }, { name, token }, onMail) {
  return follow(url, `/api/events?for=${name}`, token, ({ type }) => type === "message.sent" && onMail());
}

/** The code with which `muster mcp` stays on the roster and rings its doorbell, for an agent that has its token. */
async function holdAsMcp({ url }, { token }, onMail) {
  const { Presence } = await importSource("cli/attached/presence.ts");
  const { MusterClient } = await importSource("client/client.ts");
  const { holdPresence } = await importSource("client/hold-presence.ts");

  // It would otherwise go on calling for as long as this process runs.
  const over = new AbortController();
  onCleanUp(() => over.abort());
  const unlessOver = (work) => (over.signal.aborted ? never : work().finally(() => over.signal.aborted && never));

  const attachment = Object.assign(new EventEmitter(), {
    call: (...call) => unlessOver(() => new MusterClient({ url, token }).call(...call)),
    holdPresence: (hold) => unlessOver(() => holdPresence({ url, token }, hold)),
  });
  new Presence(attachment, { exists: () => true, ring: async () => onMail() }, {});
}

async function measure(muster, hold) {
  const limit = pLimit(callsAtOnce);
  const names = Array.from({ length: agentCount }, (_, index) => `agent-${index}`);
  const reached = new Set();
  await limit.map(names, async (name) => hold(muster, await muster.addAgent(name), () => reached.add(name)));

  await sleep(settleMs);
  const [cpuBefore, start] = [processorMs(muster.pid), performance.now()];
  await sleep(idleMs);
  const percent = (100 * (processorMs(muster.pid) - cpuBefore)) / (performance.now() - start);

  const { agents } = await muster.call(muster.adminToken, "/api/agents");
  if (hold === holdAsMcp && !agents.every(({ wakeable }) => wakeable)) throw new Error("An agent went offline.");

  await limit.map(names, (to) => muster.call(muster.adminToken, "/api/messages", { to, body: messageBody }));
  await waitFor("every agent to get its message", () => reached.size === agentCount);
  const megabytes = peakMegabytesOf(muster.pid);
  await cleanUp();
  return { megabytes, percent };
}

export async function* connectedAgents() {
  const engines = { SQLite: () => undefined, PostgreSQL: createDatabase };
  const ways = { streams: holdStream, "muster mcp": holdAsMcp };

  for (const [way, hold] of Object.entries(ways)) {
    for (const [engine, create] of Object.entries(engines)) {
      const label = `${agentCount} on ${way}, ${engine}`;
      if (!cases.test(label)) continue;

      const { megabytes, percent } = await measure(await startMuster(await create()), hold);
      yield { name: `${label}: peak memory`, amount: megabytes, unit: "MB", atMost: 300 };
      yield { name: `${label}: idle CPU`, amount: percent, unit: "% of a core", atMost: 2 };
    }
  }
}
