// Reading one page of new mail, from a relay that stores a thousand messages and from one that stores a million.
// They are all the reader's own, so no index on the recipient can hide them.

import { messageBody, startMuster } from "./support/muster.js";
import { interleave, medianOf, ratioOf } from "./support/rounds.js";

const rounds = 7;
const readsPerRound = 100;
const pageSize = 50;

/** Copies the rows of a real message into the following places, since sending a million would take minutes. */
function copyMessage(database, seq, copies) {
  for (const table of ["messages", "deliveries", "events"]) {
    const columns = database.pragma(`table_info(${table})`).map(({ name }) => name);
    const values = columns.map((name) => ({ position: "null", seq: `"seq" + copy` })[name] ?? `"${name}"`);
    database.exec(`
      with recursive copies(copy) as (select 1 union all select copy + 1 from copies where copy < ${copies}),
        original as materialized (
          select * from ${table} where ${table === "events" ? "stream" : "projectId"} = 'default' and seq = ${seq})
      insert into ${table} select ${values} from copies cross join original`);
  }

  database.exec(`update streams set lastSeq = lastSeq + ${copies} where id = 'default'`);
  // Or the relay would be indexing them for search while it is measured.
  database.exec("update searchProgress set position = (select max(position) from messages)");
}

async function startWithMessages(count) {
  const { adminToken, call, addAgent, database } = await startMuster();
  const [sender, reader] = [await addAgent("sender"), await addAgent("reader")];
  await call(sender.token, "/api/messages", { to: "reader", body: messageBody });

  // A search leaves the relay with nothing to index, and so with no reason to write during the copying.
  await call(adminToken, "/api/search?query=rebase");
  let oldestUnread = database.prepare("select seq from messages").pluck().get();
  database.transaction(copyMessage)(database, oldestUnread, count - 1);
  database.pragma("wal_checkpoint(truncate)");

  const setState = database.prepare(`
    update deliveries set state = ? where projectId = 'default' and recipient = 'reader' and seq between ? and ?`);

  function acknowledgeAllButOnePage() {
    const lastAcknowledged = oldestUnread + count - pageSize - 1;
    setState.run("acknowledged", oldestUnread, lastAcknowledged);
    database.pragma("wal_checkpoint(truncate)");
    oldestUnread = lastAcknowledged + 1;
  }

  /** The page is made new each time, so that the relay has to record that it was presented. */
  async function timeRead() {
    setState.run("queued", oldestUnread, oldestUnread + pageSize - 1);

    const start = performance.now();
    const { messages } = await call(reader.token, `/api/inbox?limit=${pageSize}`);
    const tookMs = performance.now() - start;

    if (messages.length !== pageSize || messages[0].id !== `msg-${oldestUnread}`) throw new Error("Read a wrong page.");
    return tookMs;
  }

  return { acknowledgeAllButOnePage, measure: () => medianOf(readsPerRound, timeRead) };
}

async function compare(state, thousand, million) {
  const times = await interleave(rounds, { thousand: thousand.measure, million: million.measure });
  return [
    { name: `A thousand ${state}`, samples: times.thousand, unit: "ms" },
    { name: `A million ${state}`, samples: times.million, unit: "ms" },
    { name: "A million against a thousand", ratio: ratioOf(times.million, times.thousand), atMost: 1.5 },
  ];
}

export async function inbox() {
  const thousand = await startWithMessages(1000);
  const million = await startWithMessages(1_000_000);
  const backlog = await compare("unread", thousand, million);

  thousand.acknowledgeAllButOnePage();
  million.acknowledgeAllButOnePage();
  return [...backlog, ...(await compare("acknowledged", thousand, million))];
}
