// What the client needs of the contracts. The build replaces this module with its values, so that a call does not
// wait for zod and every schema to load. It may export only JSON data.

import {
  carriesBody,
  type Operation,
  type OperationName,
  operations,
  pathFields,
} from "../protocol/operations/index.ts";

export { idempotencyHeader, projectHeader } from "../protocol/access.ts";
export { contentPath } from "../protocol/artifacts.ts";
export { heartbeatMs, presencePath } from "../protocol/mail.ts";
export { bundleContentPath } from "../protocol/remote-commands.ts";

export interface Route extends Pick<Operation, "method" | "path" | "rawBody"> {
  hasJsonBody: boolean;
  pathFields: string[];
}

function routeOf(contract: Operation): Route {
  const { method, path, rawBody } = contract;
  return { method, path, rawBody, hasJsonBody: carriesBody(method) && !rawBody, pathFields: pathFields(contract) };
}

export const routes = Object.fromEntries(
  Object.entries(operations).map(([name, contract]) => [name, routeOf(contract)]),
) as Record<OperationName, Route>;
