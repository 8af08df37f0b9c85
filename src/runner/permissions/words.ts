// What the words of a command will be once the shell has expanded them, and which of them are options.

import { homedir } from "node:os";
import type { CommandArgument, ParsedScript, WordPart } from "unbash";

const mostAlternatives = 100;

export interface Word {
  /** With quotes removed. Patterns and whatever is not known stay as they were written. */
  value: string;
  known: boolean;
}

export interface Arguments {
  options: { name: string; value?: Word }[];
  operands: Word[];
}

/** Keeps the tables of programs and options short. */
export function list(names: string): string[] {
  return names.split(/\s+/);
}

/** The two substitutions that agents use all the time: a message from a here-document, and a commit's id. */
function outputOf(script: ParsedScript | undefined): string | undefined {
  const command = script?.commands.length === 1 ? script.commands[0]?.command : undefined;
  if (command?.type !== "Command") return undefined;

  const line = [command.name, ...command.args].map((word) => word?.text).join(" ");
  if (line.startsWith("git merge-base ") || line === "git rev-parse HEAD") return `$(${line})`;

  const [input, ...others] = command.redirects;
  if (line !== "cat" || input?.type !== "HereDoc" || others.length > 0) return undefined;
  return input.body.parts ? undefined : input.body.text.trimEnd();
}

function expandPart(part: WordPart, quoted: boolean): string[] | undefined {
  switch (part.type) {
    case "Literal":
    case "SingleQuoted":
    case "AnsiCQuoted":
    case "Glob":
      return [part.value];
    case "DoubleQuoted":
      return expandParts(part.parts, true);
    case "BraceExpansion":
      return /^\{[\w./-]*(,[\w./-]*)+\}$/.test(part.text) ? part.text.slice(1, -1).split(",") : undefined;
    case "CommandExpansion": {
      const output = outputOf(part.script);
      const staysOneWord = quoted || output === part.text;
      return output !== undefined && staysOneWord ? [output] : undefined;
    }
    default:
      return undefined;
  }
}

function expandParts(parts: readonly WordPart[], quoted: boolean): string[] | undefined {
  let values = [""];
  for (const part of parts) {
    const endings = expandPart(part, quoted);
    if (!endings || values.length * endings.length > mostAlternatives) return undefined;
    values = values.flatMap((start) => endings.map((ending) => start + ending));
  }
  return values;
}

export function expand(word: CommandArgument): Word[] {
  if (word.type === "Assignment") return [{ value: word.text, known: true }];

  const values = word.parts ? expandParts(word.parts, false) : [word.value];
  if (!values || /^~[^/]/.test(word.text)) return [{ value: word.value, known: false }];
  return values.map((value) => ({
    value: word.text.startsWith("~") ? homedir() + value.slice(1) : value,
    known: true,
  }));
}

/** One spelling for `a`, `"a"` and `'a'`. A word that the shell would expand keeps its own. */
export function spell(word: CommandArgument): string {
  if (word.type === "Assignment" || /[$`*?[{~(]/.test(word.text)) return word.text;
  return /^[\w@%+=:,./^-]+$/.test(word.value) ? word.value : `'${word.value.replaceAll("'", "'\\''")}'`;
}

/** Splits as `getopt` does. `valued` names the options that take a value. */
export function splitArguments(words: Word[], valued: string[] = []): Arguments {
  const split: Arguments = { options: [], operands: [] };
  const ahead = words.toReversed();

  for (let word = ahead.pop(); word; word = ahead.pop()) {
    const { value: text, known } = word;
    if (text === "--") return { ...split, operands: split.operands.concat(ahead.reverse()) };

    const spelled = /^(--[^=]+|-\w+)/.exec(text)?.[0];
    if (!spelled) {
      split.operands.push(word);
      continue;
    }

    const isLong = spelled.startsWith("--");
    const all = isLong ? [spelled] : [...spelled.slice(1)].map((letter) => `-${letter}`);
    const valuedAt = all.findIndex((name) => valued.includes(name));
    const names = valuedAt < 0 ? all : all.slice(0, valuedAt + 1);
    const attached = text.slice(isLong ? spelled.length + 1 : names.length + 1);
    const takesNext = valuedAt >= 0 && text === spelled && attached === "";
    const value = takesNext ? ahead.pop() : attached === "" ? undefined : { value: attached, known };

    for (const [index, name] of names.entries()) {
      split.options.push(index === names.length - 1 ? { name, value } : { name });
    }
    if (!known && valuedAt < 0) split.operands.push(word);
  }
  return split;
}

/** git and the GNU tools accept any unambiguous start of a long option. */
export function findOption({ options }: Arguments, ...wanted: string[]): Arguments["options"][number] | undefined {
  return options.find(({ name }) => wanted.some((full) => (name.length > 2 ? full.startsWith(name) : full === name)));
}
