import type { Context } from "../context.ts";
import { howToAnswer, requestLines } from "../show-plan.ts";

export default async function requests({ client, out }: Context): Promise<undefined> {
  const list = await client.call("requests.list", {});

  out.result(list, () =>
    list.requests.length === 0
      ? ["Nothing is waiting for you."]
      : [...list.requests.flatMap((request) => [...requestLines(request, out.colors), ""]), howToAnswer],
  );
}
