// The everyday programs that agents put around their real work, and the files that each of them touches.

import { combine, type Effect, knowing, reading, writing } from "./effect.ts";
import { nameOf, type Place } from "./paths.ts";
import { type Arguments, findOption, list, splitArguments, type Word } from "./words.ts";

const touchNoFile = list("echo printf true false : pwd sleep seq tr which basename dirname test [ set exit wait date");
const writers = list("mkdir rmdir touch cp mv rm tee chmod");
const searchText = list("-e --regexp -A -B -C -m --include --exclude --exclude-dir -g --glob");

/** Each program that reads files, with its options whose value is no path. */
const readers = new Map<string, string[]>([
  ...list("cat ls head tail wc nl tac diff cmp stat du file realpath readlink tree uniq od").map(
    (name): [string, string[]] => [name, []],
  ),
  ["cut", list("-d --delimiter")],
  ["sort", list("-t --field-separator -k")],
  ["grep", searchText],
  ["egrep", searchText],
  ["rg", [...searchText, ...list("-t --type -T -r --replace")]],
  ["sed", list("-e --expression")],
  ["jq", []],
]);

/** The options with which a reader would run a program, or write. */
const refusedOptions = new Map([
  ["rg", list("--pre --hostname-bin")],
  ["sort", list("--compress-program")],
  ["tree", list("-o")],
  ["file", list("-C --compile")],
  ["sed", list("-f --file")],
]);

const plainVariable =
  /^((CI|NO_COLOR|FORCE_COLOR|TERM|COLUMNS|TZ|LANG|LC_\w+|DEBUG|NODE_ENV|RUST_BACKTRACE|RUST_LOG|PYTHONUNBUFFERED|PYTHONDONTWRITEBYTECODE|CGO_ENABLED|GIT_TERMINAL_PROMPT|GIT_MERGE_AUTOEDIT|GIT_(AUTHOR|COMMITTER)_(NAME|EMAIL|DATE))=.*|(GIT_|GIT_SEQUENCE_)?EDITOR=(true|:)|(GIT_)?PAGER=(cat)?)$/;

// sed can also run programs and write files, so only printing, deleting and substituting count as plain.
const sedAddress = String.raw`(\d+|\$|/([^/\\]|\\.)*/)`;
const sedSubstitution = list("/ \\| #").map((mark) => String.raw`s(${mark}([^${mark}\\\n]|\\.)*){2}${mark}[gip\d]*`);
const sedStep = `(${sedAddress}(,${sedAddress})?)?([pdq]|${sedSubstitution.join("|")})`;
const plainSed = new RegExp(`^${sedStep}(; *${sedStep})*;?$`);

export function isPlainVariable(assignment: string): boolean {
  return plainVariable.test(assignment);
}

function findEffect(words: Word[], place: Place): Effect {
  const action = words.find(({ value }) => /^-(exec|ok|delete|fprint|fls)/.test(value))?.value;
  if (action) return { writes: !/^-(exec|ok)/.test(action), objection: `find ${action} does more than list files` };

  const paths = words.filter((_, index) => !/^-(i?name|i?path|i?regex|printf)$/.test(words[index - 1]?.value ?? ""));
  return reading(paths, place);
}

function valuesOf({ options }: Arguments, wanted: (name: string) => boolean): Word[] {
  return options.flatMap(({ name, value }) => (value && wanted(name) ? [value] : []));
}

function sedEffect(split: Arguments, place: Place): Effect {
  // On macOS, editing in place is spelled `-i ''`.
  const operands = split.operands.filter(({ value }) => value !== "");
  const given = valuesOf(split, (name) => name === "-e" || name === "--expression");
  const scripts = given.length > 0 ? given : operands.splice(0, 1);
  const isPlain = scripts.every(({ value }) => plainSed.test(value));

  const files = findOption(split, "-i", "--in-place") ? writing(operands, place) : reading(operands, place);
  return combine([files, knowing(scripts), isPlain ? {} : { objection: "its script may do more than edit text" }]);
}

function readerEffect(program: string, words: Word[], textOptions: string[], place: Place): Effect {
  const outputOptions = program === "sort" ? ["-o", "--output"] : [];
  const split = splitArguments(words, [...textOptions, ...outputOptions]);
  const refused = findOption(split, ...(refusedOptions.get(program) ?? []));
  if (refused) return { objection: `${program} ${refused.name} does more than read` };
  if (program === "sed") return sedEffect(split, place);

  const searches = ["grep", "egrep", "rg"].includes(program);
  const hasPattern = searches ? !findOption(split, "-e", "--regexp", "-f", "--file", "--files") : program === "jq";
  const inputs = [
    ...split.operands.slice(hasPattern ? 1 : 0),
    ...valuesOf(split, (name) => !textOptions.includes(name)),
  ];
  const outputs =
    program === "uniq" ? split.operands.slice(1) : valuesOf(split, (name) => outputOptions.includes(name));
  return combine([reading(inputs, place), writing(outputs, place)]);
}

function writerEffect(program: string, words: Word[], place: Place): Effect {
  const split = splitArguments(words);
  const paths = [...split.operands, ...valuesOf(split, () => true)].filter(({ value }) => value !== "/dev/null");
  const removed = program === "rm" ? split.operands : program === "mv" ? split.operands.slice(0, -1) : [];

  const removesAll = removed.some(({ value }) => nameOf(value, place) === ".");
  return combine([writing(paths, place), removesAll ? { objection: "it removes the workspace itself" } : {}]);
}

/** Undefined for any other program. `words` are those after its name. */
export function companionEffect(program: string, words: Word[], place: Place): Effect | undefined {
  if (touchNoFile.includes(program) || (program === "command" && words[0]?.value === "-v")) return {};
  if (writers.includes(program)) return writerEffect(program, words, place);
  if (program === "find") return findEffect(words, place);

  const textOptions = readers.get(program);
  return textOptions && readerEffect(program, words, textOptions, place);
}
