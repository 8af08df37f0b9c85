// What MCP tools need of the contracts. The build replaces this module with its values, so that no `muster mcp` holds
// every schema for as long as its agent runs. It may export only JSON data.

import type { z } from "zod";
import { type Operation, type OperationName, operationNames, operations } from "./operations/index.ts";
import { toolSchemaOf } from "./tool-schema.ts";
import type { Tool } from "./tools.ts";

export interface ToolContract extends Pick<Operation, "summary" | "method" | "scope" | "tool"> {
  operation: OperationName;
  inputSchema: Tool["listing"]["inputSchema"];
}

function contractOf(operation: OperationName): ToolContract {
  const { summary, method, scope, tool, input, unlisted }: Operation = operations[operation];
  return { operation, summary, method, scope, tool, inputSchema: toolSchemaOf(input, unlisted) };
}

function hasField(schema: z.ZodType, field: string): boolean {
  return field in ((schema as Partial<z.ZodObject>).shape ?? {});
}

export const toolContracts = operationNames.filter((name) => operations[name].tool).map(contractOf);

export const hostContracts = operationNames.filter((name) => name.startsWith("hosts.")).map(contractOf);

/** These are told which checkout and environment the call comes from. */
export const takingOrigin = operationNames.filter((name) => hasField(operations[name].input, "environmentId"));

/** These may go on using that environment after the call. */
export const keepingEnvironment = takingOrigin.filter(
  (name) => name === "agents.spawn" || hasField(operations[name].output, "tookEnvironment"),
);
