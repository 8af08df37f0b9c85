import { z } from "zod";
import { originFields } from "./origin.ts";
import type { Tool } from "./tools.ts";

/** The relay checks these and names them in its errors, so a listing can do without. */
const unlisted = [
  "$schema",
  "additionalProperties",
  "pattern",
  "minLength",
  "maxLength",
  "maxItems",
  "minimum",
  "maximum",
  "default",
];

export function toolSchemaOf(input: z.ZodObject, unlistedFields: string[] = []): Tool["listing"]["inputSchema"] {
  const trim = ({ jsonSchema }: { jsonSchema: Record<string, unknown> }): void => {
    for (const key of jsonSchema["x-brief"] ? [...unlisted, "x-brief", "properties", "required"] : unlisted)
      delete jsonSchema[key];
  };
  const { properties = {}, required } = z.toJSONSchema(input, { io: "input", override: trim });
  for (const field of [...Object.keys(originFields), ...unlistedFields]) delete properties[field];
  return { type: "object", properties: properties as Record<string, object>, ...(required && { required }) };
}
