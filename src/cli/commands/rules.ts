import { findRepository } from "../../local/repositories.ts";
import { MusterError } from "../../protocol/errors.ts";
import type { Context } from "../context.ts";
import { plain, table } from "../output.ts";

export default async function rules({ client, home, out }: Context, [verb, id]: string[]): Promise<undefined> {
  if (verb === undefined) {
    const list = await client.call("rules.list", {});
    const rows = list.rules.map(({ id, decision, repositoryId, rule }) =>
      [id, decision, findRepository(home, repositoryId)?.checkout ?? repositoryId, rule].map(plain),
    );
    out.result(list, () => (rows.length > 0 ? table(rows) : ["You have given no answer for always."]));
    return;
  }

  if (verb !== "forget" || id === undefined) {
    throw new MusterError("invalid_input", "Write `muster rules`, or `muster rules forget ID`.");
  }
  const rule = await client.call("rules.delete", { id });
  out.result(rule, () => [`Forgot: ${plain(rule.rule)}`]);
}
