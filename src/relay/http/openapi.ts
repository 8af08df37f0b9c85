import { z } from "zod";
import { idempotencyHeader, projectHeader } from "../../protocol/access.ts";
import { errorBody } from "../../protocol/error-body.ts";
import { presencePath } from "../../protocol/mail.ts";
import { mcpPath, oauthPaths } from "../../protocol/oauth.ts";
import { hookOperations } from "../../protocol/operations/connectors.ts";
import {
  carriesBody,
  type Operation,
  operationNames,
  operations,
  pathFields,
} from "../../protocol/operations/index.ts";
import { version } from "../../protocol/version.ts";

type JsonSchema = z.core.JSONSchema.JSONSchema;

export function jsonSchemaOf(schema: z.ZodType, io: "input" | "output"): JsonSchema {
  const { $schema: _dialect, ...rest } = z.toJSONSchema(schema, { io });
  return rest;
}

function json(schema: object): object {
  return { content: { "application/json": { schema } } };
}

function header(name: string, description: string): object {
  return { name, in: "header", description, schema: { type: "string" } };
}

const bytes = { content: { "*/*": {} } };
const failure = { description: "An error.", ...json({ $ref: "#/components/schemas/Error" }) };

function describeOperation(name: string, contract: Operation): object {
  const { properties = {}, required = [], ...input } = jsonSchemaOf(contract.input, "input");
  const inPath = pathFields(contract);
  const hasBody = carriesBody(contract.method) && !contract.rawBody;
  const fields = Object.entries(properties);

  const parameters = fields
    .filter(([field]) => !hasBody || inPath.includes(field))
    .map(([field, schema]) => ({
      name: field,
      in: inPath.includes(field) ? "path" : "query",
      required: required.includes(field),
      schema,
    }));
  const body = {
    ...input,
    properties: {
      ...Object.fromEntries(fields.filter(([field]) => !inPath.includes(field))),
      idempotencyKey: { type: "string" },
    },
    required: required.filter((field) => !inPath.includes(field)),
  };

  return {
    operationId: name,
    summary: contract.summary,
    security: [{ token: [contract.scope] }],
    parameters: [
      ...parameters,
      header(projectHeader, "The project, if it is not the token's own."),
      ...(contract.method === "GET" ? [] : [header(idempotencyHeader, "A repeat with this key has no effect.")]),
    ],
    ...(hasBody && { requestBody: json(body) }),
    ...(contract.rawBody && { requestBody: bytes }),
    responses: { 200: { description: "Done.", ...json(jsonSchemaOf(contract.output, "output")) }, default: failure },
  };
}

function oauthRoute(summary: string): object {
  return { summary, responses: { default: { description: "As OAuth has it. See docs/remote-hosts.md." } } };
}

/** The routes that are not operations. */
const otherPaths = {
  [oauthPaths.resource + mcpPath]: { get: oauthRoute("Names the OAuth server of the MCP endpoint.") },
  [oauthPaths.server]: { get: oauthRoute("Describes the OAuth server.") },
  [oauthPaths.register]: { post: oauthRoute("Registers a remote host.") },
  [oauthPaths.token]: { post: oauthRoute("Trades a code or a refresh token for new tokens.") },
  [oauthPaths.revoke]: { post: oauthRoute("Ends the grant that a token belongs to.") },
  "/healthz": {
    get: { summary: "Answers while the relay is up.", responses: { 200: { description: "It is up." } } },
  },
  "/readyz": {
    get: {
      summary: "Says whether the relay can take calls.",
      responses: { 200: { description: "It can." }, 503: { description: "It is stopping, or its database is away." } },
    },
  },
  "/metrics": {
    get: {
      summary: "Metrics for Prometheus. The relay's MUSTER_METRICS_TOKEN is accepted too.",
      security: [{ token: ["admin"] }],
      responses: { 200: { description: "The metrics.", content: { "text/plain": {} } }, default: failure },
    },
  },
  "/api/events": {
    get: {
      summary: "The events of activity.list as server-sent events, from now or after Last-Event-ID.",
      security: [{ token: ["events"] }],
      parameters: [
        ...["for", "planId", "stream", "after"].map((name) => ({ name, in: "query", schema: { type: "string" } })),
        header("last-event-id", "The id of the last event received."),
      ],
      responses: { 200: { description: "The stream.", content: { "text/event-stream": {} } }, default: failure },
    },
  },
  [presencePath]: {
    post: {
      summary: "A heartbeat that lasts while its stream is open. Each event is what inbox.unread says of new mail.",
      security: [{ token: ["agent"] }],
      requestBody: json({ type: "object", properties: { wakeable: { type: "boolean" } } }),
      responses: { 200: { description: "The stream.", content: { "text/event-stream": {} } }, default: failure },
    },
  },
  "/api/artifacts/{id}/content": {
    get: {
      summary: "Download an artifact. The ETag is its SHA-256.",
      security: [{ token: ["any"] }],
      parameters: [{ name: "id", in: "path", required: true, schema: { type: "string" } }],
      responses: { 200: { description: "Its bytes, as an attachment.", ...bytes }, default: failure },
    },
  },
  "/hooks/{key}": {
    post: {
      summary: "A connector's webhook, signed as Standard Webhooks says. Its type names the operation for its data.",
      parameters: [
        { name: "key", in: "path", required: true, schema: { type: "string" } },
        header("webhook-id", "A repeat with this id has no effect."),
        header("webhook-timestamp", "Unix seconds, within five minutes of now."),
        header("webhook-signature", "v1, and the HMAC in base64."),
      ],
      requestBody: json({ type: "object", properties: { type: { enum: Object.keys(hookOperations) }, data: {} } }),
      responses: { 200: { description: "The operation's output." }, default: failure },
    },
  },
  "/mcp": {
    post: {
      summary: "Stateless MCP. The tools depend on the token's role.",
      security: [{ token: [] }],
      responses: { 200: { description: "A JSON-RPC response." }, default: failure },
    },
  },
};

export function openApiDocument(): object {
  const paths: Record<string, object> = { ...otherPaths };
  for (const name of operationNames) {
    const contract: Operation = operations[name];
    const path = contract.path.replace(/:(\w+)/g, "{$1}");
    paths[path] = { ...paths[path], [contract.method.toLowerCase()]: describeOperation(name, contract) };
  }

  return {
    openapi: "3.1.0",
    info: { title: "Muster", version },
    paths,
    components: {
      schemas: { Error: jsonSchemaOf(errorBody, "output") },
      securitySchemes: { token: { type: "http", scheme: "bearer" } },
    },
  };
}
