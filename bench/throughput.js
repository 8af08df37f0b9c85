// Messages a second from 32 senders to one reader. Each sender waits for one message before it sends the next.

import { messageBody, startMuster } from "./support/muster.js";
import { startNoOp } from "./support/no-op.js";
import { peerName, startPeer } from "./support/peer.js";
import { interleave, ratioOf } from "./support/rounds.js";
import { postWithWrk, requireWrk } from "./support/wrk.js";

const rounds = 5;
const seconds = 3;
const senderNames = Array.from({ length: 32 }, (_, index) => `sender-${index}`);

async function loadMuster(muster, load) {
  const count = muster.database.prepare("select count(*) from messages").pluck();
  const before = count.get();
  const { accepted, perSecond } = await postWithWrk(`${muster.url}/api/messages`, load);

  // wrk hangs up on the requests that are under way when its time is up. This one is answered after them.
  await muster.call(load.tokens[0], "/api/messages", load.input);
  const stored = count.get() - before - 1;
  if (stored < accepted || stored > accepted + senderNames.length) {
    throw new Error(`Muster acknowledged ${accepted} messages and stored ${stored}.`);
  }
  return perSecond;
}

async function loadPeer(senders) {
  const start = performance.now();
  let received = 0;

  async function keepSending(send) {
    while (performance.now() - start < seconds * 1000) {
      await send(messageBody);
      received += 1;
    }
  }
  await Promise.all(senders.map(keepSending));
  return received / ((performance.now() - start) / 1000);
}

export async function throughput() {
  requireWrk();
  const peer = await startPeer();
  const muster = await startMuster();
  const noOpUrl = await startNoOp();

  await muster.addAgent("reader");
  const agents = await Promise.all(senderNames.map(muster.addAgent));
  const load = { input: { to: "reader", body: messageBody }, tokens: agents.map(({ token }) => token), seconds };
  const peerSenders = await Promise.all(senderNames.map(peer.addSender));

  const rates = await interleave(rounds, {
    muster: () => loadMuster(muster, load),
    peer: () => loadPeer(peerSenders),
    noOp: async () => (await postWithWrk(noOpUrl, load)).perSecond,
  });

  return [
    { name: "Muster, acknowledged messages", samples: rates.muster, unit: "a second" },
    { name: `${peerName}, received messages`, samples: rates.peer, unit: "a second" },
    { name: "No-op server, replies", samples: rates.noOp, unit: "a second" },
    { name: `Muster against ${peerName}`, ratio: ratioOf(rates.muster, rates.peer), atLeast: 6 },
    { name: "Muster against the no-op server", ratio: ratioOf(rates.muster, rates.noOp), atLeast: 0.1 },
  ];
}
