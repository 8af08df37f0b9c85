import { firstLine, paragraphs } from "../../protocol/text.ts";
import type { TurnResult } from "./provider.ts";

/** A failed turn, whose first line has the CLI's own words and the fix. */
export function failure(provider: string, words: string, fix: string | undefined): TurnResult {
  const opening = firstLine(words, 160);
  const headline = `${provider}: ${opening.replace(/\.?$/, ".")} ${fix ?? "Approve to try again."}`;
  return { outcome: "failed", text: paragraphs(headline, opening !== words.trim() && words) };
}
