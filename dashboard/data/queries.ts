// How a page reads and writes. What it reads stays current by itself.

import { keepPreviousData, QueryClient, type UseQueryResult, useMutation, useQuery } from "@tanstack/react-query";
import { explain, hasCode } from "../../src/protocol/errors.ts";
import type { EventType, MusterEvent } from "../../src/protocol/events.ts";
import type { InputOf, OperationName, OutputOf } from "../../src/protocol/operations/index.ts";
import { toast } from "../ui/toast.tsx";
import { call } from "./api.ts";

declare module "@tanstack/react-query" {
  interface Register {
    queryMeta: Pick<ReadOptions, "staleOn">;
  }
}

export interface ReadOptions {
  enabled?: boolean;
  /** The events after which it is read again. By default, all. Narrow it where a read is costly. */
  staleOn?: (event: MusterEvent) => boolean;
  /** For what changes without an event, such as a runner's presence. */
  everyMs?: number;
  /** While a new input is read, the answer to the last one stays, so that the page does not jump. */
  keepsLast?: boolean;
}

export interface Action<Name extends OperationName> {
  /** Resolves with undefined if it failed, in which case the person has been told why. */
  run(input: InputOf<Name>): Promise<OutputOf<Name> | undefined>;
  isPending: boolean;
  error: Error | null;
}

// The relay is on this machine, so it may well be there when the browser thinks itself offline.
export const queryClient = new QueryClient({
  defaultOptions: { queries: { networkMode: "always", retry: false }, mutations: { networkMode: "always" } },
});

type Topic<Type = EventType> = Type extends `${infer Start}.${string}` ? `${Start}.` : never;

/** For `staleOn`. It matches these events, and for a topic such as "plan." all of its events. */
export function anyOf(...names: (EventType | Topic)[]): (event: MusterEvent) => boolean {
  return ({ type }) => names.some((name) => (name.endsWith(".") ? type.startsWith(name) : type === name));
}

export function useRead<Name extends OperationName>(
  name: Name,
  input: InputOf<Name>,
  { enabled, staleOn, everyMs, keepsLast }: ReadOptions = {},
): UseQueryResult<OutputOf<Name>> {
  return useQuery({
    queryKey: [name, input],
    queryFn: ({ signal }) => call(name, input, { signal }),
    enabled,
    refetchInterval: everyMs,
    placeholderData: keepsLast ? keepPreviousData : undefined,
    meta: { staleOn },
  });
}

/** A write. It rides out a short outage under one idempotency key. A failure is a toast, unless the caller shows it. */
export function useAction<Name extends OperationName>(name: Name, { showsError = false } = {}): Action<Name> {
  const { mutateAsync, isPending, error } = useMutation({
    mutationFn: ({ input, idempotencyKey }: { input: InputOf<Name>; idempotencyKey: string }) =>
      call(name, input, { idempotencyKey }),
    retry: (failures, failure) => failures < 4 && hasCode(failure, "unreachable"),
    retryDelay: 1000,
    onSuccess: () => void queryClient.invalidateQueries(),
    onError: (failure) => showsError || toast(explain(failure), "danger"),
  });

  const run: Action<Name>["run"] = (input) =>
    mutateAsync({ input, idempotencyKey: crypto.randomUUID() }).catch(() => undefined);
  return { run, isPending, error };
}
