// What a repository's own configuration allows: its setup and gate, and the entries under `allow`.

import type { Bounds } from "./action.ts";
import { isPlainVariable } from "./companions.ts";
import { readScript, type SimpleCommand } from "./script.ts";

export interface Allowance extends SimpleCommand {
  takesMore: boolean;
}

/** An entry that holds several commands is allowed as written: `curl … | sh` must not allow every use of `sh`. */
export function readAllowances({ policy, workspace }: Bounds): Allowance[] {
  const read = (source: string, isPrefix: boolean): Allowance[] => {
    const commands = readScript(source, workspace)?.commands ?? [];
    return commands.map((command) => ({ ...command, takesMore: isPrefix && commands.length === 1 }));
  };
  return [
    ...policy.commands.flatMap((source) => read(source, false)),
    ...policy.allow.flatMap((entry) => read(entry, true)),
  ];
}

/** `test:*` covers `test:unit`, and `test` too, which is what it means in Claude Code's settings. */
export function matchesEntry(entry: string, name: string): boolean {
  if (!entry.endsWith("*")) return entry === name;
  return name.startsWith(entry.slice(0, -1)) || entry === `${name}:*`;
}

export function covers({ words, variables, takesMore }: Allowance, command: SimpleCommand): boolean {
  if (!command.variables.every((variable) => isPlainVariable(variable) || variables.includes(variable))) return false;
  if (!variables.every((variable) => isPlainVariable(variable) || command.variables.includes(variable))) return false;
  if ((!takesMore || words.length === 0) && words.length !== command.words.length) return false;

  return words.every(({ value }, index) => {
    const given = command.words[index]?.value ?? "";
    return takesMore && index === words.length - 1 ? matchesEntry(value, given) : value === given;
  });
}
