import { z } from "zod";

export const usage = z.object({
  inputTokens: z.number().int().nonnegative().describe("Includes cached tokens."),
  cachedTokens: z.number().int().nonnegative(),
  outputTokens: z.number().int().nonnegative(),
  costUsd: z.number().nonnegative().describe("At list price, as the provider reports it."),
  unpricedTokens: z.number().int().nonnegative().describe("Tokens that costUsd does not cover."),
});
export type Usage = z.infer<typeof usage>;

export const noUsage: Usage = { inputTokens: 0, cachedTokens: 0, outputTokens: 0, costUsd: 0, unpricedTokens: 0 };

export function addUsage(one: Usage, other: Usage): Usage {
  return {
    inputTokens: one.inputTokens + other.inputTokens,
    cachedTokens: one.cachedTokens + other.cachedTokens,
    outputTokens: one.outputTokens + other.outputTokens,
    costUsd: one.costUsd + other.costUsd,
    unpricedTokens: one.unpricedTokens + other.unpricedTokens,
  };
}

/** Usage for which the provider gave no cost. */
export function unpricedUsage(inputTokens: number, cachedTokens: number, outputTokens: number): Usage {
  return { inputTokens, cachedTokens, outputTokens, costUsd: 0, unpricedTokens: inputTokens + outputTokens };
}
