// The HTTP door: a route for each operation, and the few routes that are not operations.

import { Hono, type MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import type { Logger } from "pino";
import { z } from "zod";
import { idempotencyHeader } from "../../protocol/access.ts";
import { contentPath } from "../../protocol/artifacts.ts";
import { hookPath } from "../../protocol/connectors.ts";
import { errorStatuses, MusterError } from "../../protocol/errors.ts";
import { limits } from "../../protocol/limits.ts";
import type { Network } from "../../protocol/listen.ts";
import { presencePath } from "../../protocol/mail.ts";
import { mcpPath } from "../../protocol/oauth.ts";
import { operationNames, operations } from "../../protocol/operations/index.ts";
import { parseInput } from "../../protocol/problems.ts";
import { bundleContentPath } from "../../protocol/remote-commands.ts";
import { sessionPath } from "../../protocol/sign-in.ts";
import { version } from "../../protocol/version.ts";
import { invoke, toMusterError } from "../invoke.ts";
import { createMcpDoor } from "../mcp/door.ts";
import type { Store } from "../store/store.ts";
import { downloadArtifact, uploadArtifact } from "./artifact-content.ts";
import { downloadBundle, uploadBundle } from "./bundle-content.ts";
import { serveDashboard } from "./dashboard-files.ts";
import { streamEvents } from "./event-stream.ts";
import { receiveHook } from "./hooks.ts";
import { addMonitoring } from "./monitoring.ts";
import { addOAuth, challengeFor } from "./oauth.ts";
import { openApiDocument } from "./openapi.ts";
import { ownHostsOnly } from "./own-hosts.ts";
import { PresenceStreams } from "./presence-streams.ts";
import { admitRequest, headerOf, readInput, readJson } from "./read-request.ts";
import { RememberingRouter } from "./remembering-router.ts";
import { signIn, signOut } from "./session-cookie.ts";

const countBody = bodyLimit({
  maxSize: limits.bodyBytes,
  onError() {
    throw new MusterError("too_large", `The body is over the limit of ${limits.bodyBytes / 2 ** 20} MiB.`);
  },
});

/** Counting turns the body into a web stream, which is slow. Node itself holds a body to its declared length. */
const limitBody: MiddlewareHandler = (context, next) =>
  Number(headerOf(context, "content-length")) <= limits.bodyBytes ? next() : countBody(context, next);

const signInBody = z.object({ code: z.string() });

interface AppOptions {
  dashboardFolder?: string | undefined;
  network?: Network | undefined;
  metricsToken?: string | undefined;
}

export function createApp(store: Store, log: Logger, { dashboardFolder, network, metricsToken }: AppOptions): Hono {
  const app = new Hono({ router: new RememberingRouter() });
  const serveMcp = createMcpDoor(log, dashboardFolder);
  const presence = new PresenceStreams(store);

  app.use(ownHostsOnly(store.notifier.publicUrl, network));
  // An upload has a limit of its own, so it comes before the one on every other body.
  app.post(operations["artifacts.upload"].path, (context) => uploadArtifact(store, context));
  app.post(operations["bundles.upload"].path, (context) => uploadBundle(store, context));
  app.on(["POST", "PUT"], "*", limitBody);

  app.get("/healthz", (context) => context.json({ ok: true, version }));
  addMonitoring(app, store, metricsToken);
  addOAuth(app, store);

  app.get("/api/openapi.json", async (context) => {
    await admitRequest(store, context);
    return context.json(openApiDocument());
  });

  app.get("/api/events", (context) => streamEvents(store, context));
  app.post(presencePath, (context) => presence.serve(context));

  app.post(hookPath, (context) => receiveHook(store, context));

  app.get(contentPath, (context) => downloadArtifact(store, log, context));
  app.get(bundleContentPath, (context) => downloadBundle(store, log, context));

  app.post(sessionPath, async (context) => {
    const { code } = parseInput(signInBody, await readJson(context));
    return context.json({ key: await signIn(store, context, code) });
  });

  app.delete(sessionPath, async (context) => {
    await signOut(store, context);
    return context.json({});
  });

  app.all(mcpPath, async (context) => {
    const visit = await admitRequest(store, context);
    const body = context.req.method === "POST" ? await readJson(context) : undefined;
    return serveMcp(visit, context.req.raw, body);
  });

  for (const name of operationNames) {
    app.on(operations[name].method, operations[name].path, async (context) => {
      const visit = await admitRequest(store, context);
      const { input, idempotencyKey = headerOf(context, idempotencyHeader) } = await readInput(context);
      return context.json(await invoke(visit, name, input, idempotencyKey));
    });
  }

  const serveFile = dashboardFolder === undefined ? undefined : serveDashboard(dashboardFolder);

  app.notFound(async (context) => {
    const { req } = context;
    const file = ["GET", "HEAD"].includes(req.method) && (await serveFile?.(context));
    if (file) return file;
    throw new MusterError("not_found", `There is no route ${req.method} ${req.path}.`, "See /api/openapi.json.");
  });

  app.onError((thrown, context) => {
    const error = toMusterError(thrown, log);
    if (error.code === "unauthorized") context.header("www-authenticate", challengeFor(store, context));
    if (store.isStopping) context.header("connection", "close");
    if (error.code === "rate_limited") context.header("retry-after", "1");
    return context.json(error.toJSON(), errorStatuses[error.code]);
  });

  return app;
}
