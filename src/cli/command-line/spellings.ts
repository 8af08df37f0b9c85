// Nobody should have to remember whether it is `token` or `tokens`, or `remove` or `delete`.

import { type CommandSpec, choicesAt, nameOf } from "./spec.ts";

/** A word stands for another of its row only where the command has no action of that name. */
const alike = [
  ["list", "ls"],
  ["add", "create"],
  ["remove", "delete", "rm"],
];

/** The singular or the plural, for a command that lists things, unless that is another command's name. */
export function aliasesOf(spec: CommandSpec, all: CommandSpec[]): string[] {
  if (!choicesAt(spec, 0).includes("list")) return [];

  const name = nameOf(spec);
  const other = name.endsWith("s") ? name.replace(/ies$/, "y").replace(/s$/, "") : `${name}s`;
  const isCountable = !["people", "memory", "context"].includes(name);
  return isCountable && !all.some((each) => nameOf(each) === other) ? [other] : [];
}

export function commandNamed(name: string, all: CommandSpec[]): CommandSpec | undefined {
  return all.find((spec) => [nameOf(spec), ...aliasesOf(spec, all)].includes(name));
}

/** The arguments with each action as the command spells it. Any other word is left as it is. */
export function respell(spec: CommandSpec, args: string[]): string[] {
  return args.map((typed, place) => {
    const word = typed.toLowerCase();
    const candidates = [word, ...(alike.find((row) => row.includes(word)) ?? [])];
    return candidates.find((candidate) => choicesAt(spec, place).includes(candidate)) ?? typed;
  });
}
