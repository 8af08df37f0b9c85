import { anyOf, useRead } from "../../data/queries.ts";
import type { Group } from "./series.ts";

export type NameOf = (group: Group, key: string | null | undefined) => string;

/** A plan goes by its title, or by its id once it is no longer among the latest. */
export function useNames(): NameOf {
  const { data } = useRead("plans.list", { limit: 200 }, { staleOn: anyOf("plan.started") });
  return (group, key) => {
    if (!key) return group === "plan" ? "Outside a plan" : "Unknown model";
    return (group === "plan" && data?.plans.find(({ id }) => id === key)?.title) || key;
  };
}
