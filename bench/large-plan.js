// The relay's own processor time for each task of a plan, in a plan of 10,000 tasks against one of 1,000.

import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { registerInstantRunner } from "./support/instant-runner.js";
import { startMuster } from "./support/muster.js";
import { processorMs } from "./support/processor-time.js";
import { cleanUp, onCleanUp } from "./support/scratch.js";

const large = Number(process.env.BENCH_TASKS ?? 10_000);
const small = large / 10;
const postgresUrl = process.env.BENCH_POSTGRES_URL;
/** Without these first, compiling the relay's code would count against the small plan, and flatter the ratio. */
const warmUpTasks = 500;
const layers = 10;
const concurrency = 32;
const mostIdlePolls = 100;

/**
 * Each task needs two of the layer before, and that layer's hub. A hub needs a tenth of the layer before. So the
 * number of ready tasks, the fan-out and the fan-in all grow with the plan.
 */
export function layeredTasks(size, prefix) {
  const width = Math.ceil(size / layers);

  return Array.from({ length: size }, (_, index) => {
    const place = index % width;
    const before = (at) => `${prefix}${index - place - width + (at % width)}`;
    const needs =
      place === 0
        ? Array.from({ length: Math.ceil(width / 10) }, (_, at) => before(at * 10 + 1))
        : [before(0), before(place), before(place * 7 + 3)];

    return {
      id: `${prefix}${index}`,
      needs: index < width ? [] : needs,
      ...(index % 2 === 0 ? { prompt: `Port module ${index}` } : { run: `make module-${index}` }),
      ...(index % 5 === 0 && { touches: [`modules/${index}`] }),
      ...(index % 20 === 0 && { review: ["codex"] }),
    };
  });
}

/** The database's work is in processes of its own, so it is counted in rows. */
async function createDatabase() {
  const name = `muster_bench_${randomUUID().slice(0, 8)}`;
  const server = new pg.Client(postgresUrl);
  await server.connect();
  await server.query(`create database ${name}`);
  onCleanUp(() => server.query(`drop database ${name} with (force)`).finally(() => server.end()));

  async function rowsRead() {
    // An idle connection reports its counts within ten seconds.
    await sleep(11_000);
    const { rows } = await server.query("select tup_returned from pg_stat_database where datname = $1", [name]);
    return Number(rows[0].tup_returned);
  }
  return { url: new URL(`/${name}`, postgresUrl).href, rowsRead };
}

async function measure(size) {
  const postgres = postgresUrl ? await createDatabase() : undefined;
  const muster = await startMuster(postgres?.url);
  const runner = await registerInstantRunner(muster, concurrency);
  const call = (path, input) => muster.call(muster.adminToken, path, input);

  async function runPlan(tasks) {
    const config = { target: "main", gate: "npm test", provider: "claude" };
    const plan = { concurrency, tasks };
    const { id } = await call("/api/plans", { repositoryId: "repository-1", runnerId: runner.id, config, plan });

    let idlePolls = 0;
    await runner.workUntil(async () => {
      idlePolls += 1;
      return idlePolls > mostIdlePolls || (await call("/api/plans?status=running")).plans.length === 0;
    });
    return id;
  }

  await runPlan(layeredTasks(warmUpTasks, "warm-"));
  const rowsBefore = await postgres?.rowsRead();
  const before = processorMs(muster.pid);
  const planId = await runPlan(layeredTasks(size, "task-"));
  const taskMs = (processorMs(muster.pid) - before) / size;
  const rows = postgres && ((await postgres.rowsRead()) - rowsBefore) / size;

  const beforeView = processorMs(muster.pid);
  const { status, tasks } = await call(`/api/plans/${planId}`);
  const viewMs = processorMs(muster.pid) - beforeView;
  const landed = tasks.filter((task) => task.status === "landed").length;
  if (status !== "succeeded" || landed !== size) throw new Error(`${landed} of ${size} landed in a ${status} plan.`);

  await cleanUp();
  return { taskMs, viewMs, rows };
}

export async function largePlan() {
  const few = await measure(small);
  const many = await measure(large);
  const [fewTasks, manyTasks] = [small, large].map((size) => `${size.toLocaleString("en")} tasks`);

  const database = [
    { name: `Rows read for each of ${fewTasks}`, samples: [few.rows], unit: "rows" },
    { name: `Rows read for each of ${manyTasks}`, samples: [many.rows], unit: "rows" },
  ];
  return [
    { name: `Relay time for each of ${fewTasks}`, samples: [few.taskMs], unit: "ms" },
    { name: `Relay time for each of ${manyTasks}`, samples: [many.taskMs], unit: "ms" },
    { name: "The large plan against the small", ratio: many.taskMs / few.taskMs, atMost: 2 },
    { name: `Relay time for one view of ${manyTasks}`, samples: [many.viewMs], unit: "ms" },
    ...(postgresUrl ? database : []),
  ];
}
