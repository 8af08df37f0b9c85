// Which submissions must wait for a claim before they land.

import { matching } from "../../protocol/path-patterns.ts";
import { listSome } from "../../protocol/text.ts";
import { type Database, fromJson, type SubmissionRow } from "../store/tables.ts";
import { type Claim, holderKey } from "./queries.ts";

export function listHeldForClaims(db: Database, projectId: string): Promise<SubmissionRow[]> {
  return db
    .selectFrom("submissions")
    .selectAll()
    .where((row) => row.and({ projectId, status: "held", heldFor: "claim" }))
    .orderBy("seq")
    .execute();
}

function claimedPaths({ paths }: SubmissionRow, claim: Claim): string[] {
  return paths ? matching(fromJson(paths), [claim.path]) : [];
}

/** A task with no agent is waiting to run again from the target, so whatever lands meanwhile costs it nothing. */
function claimsCrossed(submission: SubmissionRow, claims: Claim[]): Claim[] {
  return claims
    .filter((claim) => !claim.shared && claim.agentId !== null && holderKey(claim) !== holderKey(submission))
    .filter((claim) => claimedPaths(submission, claim).length > 0);
}

/** Those of its repository's claims that it waits for. It waits for no holder that is itself waiting for it. */
export function claimsAwaited(submission: SubmissionRow, claims: Claim[], held: SubmissionRow[]): Claim[] {
  const heldOf = new Map(held.map((other) => [holderKey(other), other]));

  function leadsBack(claim: Claim): boolean {
    // The set grows as it is walked.
    const reached = new Set([holderKey(claim)]);
    for (const key of reached) {
      if (key === holderKey(submission)) return true;

      const theirs = heldOf.get(key);
      for (const next of theirs ? claimsCrossed(theirs, claims) : []) reached.add(holderKey(next));
    }
    return false;
  }

  return claimsCrossed(submission, claims).filter((claim) => !leadsBack(claim));
}

export function describeHold(submission: SubmissionRow, claim: Claim): string {
  const paths = listSome(claimedPaths(submission, claim), 5);
  return `It changes ${paths}, which ${claim.holder} has claimed. It goes on when that claim ends.`;
}
