import { MusterError } from "../../protocol/errors.ts";
import type { Context } from "../context.ts";

export default async function projects({ client, out }: Context, [verb, name]: string[]): Promise<undefined> {
  if (verb === undefined) {
    const list = await client.call("projects.list", {});
    out.result(list, () => list.projects.map((project) => project.name));
    return;
  }

  if (verb !== "add" || name === undefined) {
    throw new MusterError("invalid_input", "Write `muster projects`, or `muster projects add NAME`.");
  }
  const project = await client.call("projects.create", { name });
  out.result(project, () => [`Added ${project.name}. Use it with --project ${project.name}.`]);
}
