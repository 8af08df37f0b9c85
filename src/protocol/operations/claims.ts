import { z } from "zod";
import { claimedPaths, claimView } from "../claims.ts";
import { flag, section } from "../fields.ts";
import { operation } from "./operation.ts";

const claims = z.object({ claims: z.array(claimView) });

export const claimOperations = {
  "claims.take": operation({
    summary: "Claim paths or globs for a while, or renew the claim. Answers with all that you hold.",
    method: "POST",
    path: "/api/claims",
    scope: "workspace",
    tool: "relay_claim.claim",
    input: section({ paths: claimedPaths, shared: flag.optional() }),
    output: claims,
  }),
  "claims.release": operation({
    summary: "Release the named claims, or all of your own. Answers with all that you still hold.",
    method: "POST",
    path: "/api/claims/release",
    scope: "workspace",
    tool: "relay_claim.release",
    input: section({ paths: claimedPaths.optional() }),
    output: claims,
  }),
  "claims.list": operation({
    summary: "List the claims on your repository.",
    method: "GET",
    path: "/api/claims",
    scope: "workspace",
    tool: "relay_claim.list",
    input: section({}),
    output: claims,
  }),
};
