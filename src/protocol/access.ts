import { z } from "zod";

export const role = z.enum(["admin", "member", "viewer", "agent", "runner"]);
export type Role = z.infer<typeof role>;

export type Scope = "admin" | "read" | "write" | "events" | "agent" | "runner";

const scopesByRole: Record<Role, readonly Scope[]> = {
  admin: ["admin", "read", "write", "events"],
  member: ["read", "write", "events"],
  viewer: ["read", "events"],
  agent: ["agent", "events"],
  runner: ["runner"],
};

export function hasScope(holder: Role, scope: Scope): boolean {
  return scopesByRole[holder].includes(scope);
}

export const defaultProject = "default";
export const projectHeader = "muster-project";
export const idempotencyHeader = "idempotency-key";
