// The official MCP conformance suite, against a real relay. The scenarios left out need prompts, resources, sessions
// or the suite's own fixture tools. Some of those pass on an "unknown tool" error, which proves nothing.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { createServer, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { fileURLToPath } from "node:url";
import { describe, expect, it, onTestFinished } from "vitest";
import { openRelay } from "./relay/support/relay.ts";
import { sqlite } from "./relay/support/stores.ts";

const programs = fileURLToPath(new URL("conformance-suite/node_modules/.bin", import.meta.url));

/** `passes` is how many checks succeed, so that a check which stops running is noticed. */
const scenarios = [
  { revision: "2025-11-25", scenario: "server-initialize", passes: 2 },
  { revision: "2025-11-25", scenario: "ping", passes: 2 },
  { revision: "2025-11-25", scenario: "tools-list", passes: 3 },
  { revision: "2025-11-25", scenario: "dns-rebinding-protection", passes: 2 },
  { revision: "2026-07-28", scenario: "tools-list", passes: 4 },
  { revision: "2026-07-28", scenario: "dns-rebinding-protection", passes: 2 },
  { revision: "2026-07-28", scenario: "server-sse-multiple-streams", passes: 1 },
  { revision: "2026-07-28", scenario: "http-header-validation", passes: 14 },
  {
    revision: "2026-07-28",
    scenario: "server-stateless",
    passes: 24,
    // Each calls a fixture tool.
    notApplicable: [
      "sep-2575-server-rejects-undeclared-capability",
      "sep-2575-missing-capability-http-400",
      "sep-2575-http-server-no-independent-requests-on-stream",
      "sep-2575-server-no-log-without-loglevel",
    ],
  },
  {
    revision: "2026-07-28",
    scenario: "caching",
    passes: 4,
    // The relay declares neither prompts nor resources.
    notApplicable: [
      "sep-2549-prompts-list-caching-hints",
      "sep-2549-resources-list-caching-hints",
      "sep-2549-resources-templates-list-caching-hints",
    ],
  },
];

/** The suite cannot send a token. This adds one and changes nothing else, so Host and Origin reach the relay. */
async function withToken(relayUrl, token) {
  const proxy = createServer((incoming, outgoing) => {
    const headers = { ...incoming.headers, authorization: `Bearer ${token}` };
    const forwarded = request(relayUrl, { path: incoming.url, method: incoming.method, headers }, (reply) => {
      outgoing.writeHead(reply.statusCode, reply.headers).flushHeaders();
      pipeline(reply, outgoing, () => {});
    });
    incoming.pipe(forwarded).on("error", () => outgoing.destroy());
  });

  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => proxy.close().closeAllConnections());
  return `http://127.0.0.1:${proxy.address().port}`;
}

async function runScenario(url, revision, scenario) {
  const folder = mkdtempSync(join(tmpdir(), "muster-conformance-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));

  const flags = ["--url", url, "--spec-version", revision, "--scenario", scenario, "--output-dir", folder];
  const suite = spawn(join(programs, "node"), [join(programs, "conformance"), "server", ...flags], {
    env: {},
    stdio: ["ignore", "ignore", "inherit"],
  });
  await once(suite, "exit");

  const [results] = readdirSync(folder);
  return JSON.parse(readFileSync(join(folder, results, "checks.json"), "utf8"));
}

describe("the MCP conformance suite", () => {
  it.for(scenarios)("passes $scenario of $revision", async ({ revision, scenario, passes, notApplicable = [] }) => {
    const relay = await openRelay(sqlite);
    const { token } = await relay.call("agents.create", { name: "examined" });

    const checks = await runScenario(`${await withToken(relay.url, token)}/mcp`, revision, scenario);

    const faults = checks.filter(({ status }) => status === "FAILURE" || status === "WARNING");
    expect(faults.filter(({ id }) => !notApplicable.includes(id))).toEqual([]);
    expect(checks.filter(({ status }) => status === "SUCCESS")).toHaveLength(passes);
  });
});
