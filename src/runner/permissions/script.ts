// Takes a shell script apart into the simple commands that it could run, each with the folders it could run in.

import { resolve } from "node:path";
import { type Command, forEachChild, parse, type Redirection, type Statement, type SyntaxNode } from "unbash";
import { entryAt } from "./paths.ts";
import { expand, spell, type Word } from "./words.ts";

const most = { characters: 100_000, depth: 60, words: 5000, folders: 8 };
const unknownFolder = "/(unknown)";
const streams = ["/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr"];

export interface SimpleCommand {
  /** Normalised, and without redirections that touch no file. */
  text: string;
  /** Each as `NAME=value`. */
  variables: string[];
  /** Without wrappers such as `timeout 60`. Empty when it only assigns or redirects. */
  words: Word[];
  files: { path: Word; writes: boolean }[];
  /** More than one after a `cd` that may not have happened. */
  folders: string[];
  /** False when the rest of the script decides what it does, through a variable or its input. */
  standsAlone: boolean;
}

export interface Script {
  /** Without a `bash -c` around the whole. */
  source: string;
  commands: SimpleCommand[];
}

interface Walk {
  script: Script;
  depth: number;
  fed: boolean;
  budget: { words: number };
}

class Unreadable extends Error {}

export function programOf(words: Word[]): string | undefined {
  return words[0]?.value.replace(/^(\/usr|\/usr\/local|\/opt\/homebrew)?\/bin\//, "");
}

function either(...choices: string[][]): string[] {
  const folders = [...new Set(choices.flat())];
  return folders.length > most.folders ? [unknownFolder] : folders;
}

function filesOf(redirect: Redirection): SimpleCommand["files"] {
  if (redirect.type !== "Redirect" || !redirect.target) return [];
  if (redirect.operator.endsWith("&") && /^(\d+|-)$/.test(redirect.target.text)) return [];

  const paths = expand(redirect.target).filter(({ value }) => !streams.includes(value));
  return paths.map((path) => ({ path, writes: redirect.operator !== "<" }));
}

function spellRedirect(redirect: Redirection): string[] {
  if (redirect.type !== "Redirect" || !redirect.target || filesOf(redirect).length === 0) return [];
  const descriptor = redirect.descriptor?.type === "FileDescriptor" ? redirect.descriptor.value : "";
  return [`${descriptor}${redirect.operator} ${spell(redirect.target)}`];
}

/** Drops what only sets up the command after it, and collects the variables that it sets. */
function unwrap(words: Word[], variables: string[]): Word[] {
  let rest = words;
  for (let wrappers = 0; wrappers < most.depth; wrappers += 1) {
    const program = programOf(rest) ?? "";
    const next = rest[1]?.value ?? "-";

    if (program === "timeout" && /^[\d.]+[smhd]?$/.test(next)) rest = rest.slice(2);
    else if (["env", "export", "command", "time", "nice"].includes(program) && !next.startsWith("-")) {
      const assigns = program === "env" || program === "export";
      const end = rest.findIndex(({ value }, index) => index > 0 && !(assigns && /^\w+=/.test(value)));
      if (program === "export" && end > 0) break;

      variables.push(...rest.slice(1, end < 0 ? undefined : end).map(({ value }) => value));
      rest = end < 0 ? [] : rest.slice(end);
    } else break;
  }
  return rest;
}

function scriptGivenToShell(words: Word[]): string | undefined {
  const [, flags, script] = words;
  const isShell = ["sh", "bash", "zsh"].includes(programOf(words) ?? "");
  return isShell && ["-c", "-lc"].includes(flags?.value ?? "") && script?.known ? script.value : undefined;
}

function foldersAfter(words: Word[], folders: string[]): string[] {
  const program = programOf(words) ?? "";
  if (!["cd", "pushd", "popd"].includes(program)) return folders;

  const [, target, ...others] = words;
  if (program !== "cd" || !target?.known || others.length > 0 || /^-|[*?]/.test(target.value)) return [unknownFolder];
  return either(folders.map((folder) => (folder === unknownFolder ? folder : resolve(folder, target.value))));
}

function visitCommand(node: Command, folders: string[], walk: Walk): string[] {
  const written = node.name ? [node.name, ...node.args] : [];
  const variables = node.prefix.flatMap((item) => (item.type === "Assignment" ? [item.text] : []));
  const text = [...variables, ...written.map(spell), ...node.redirects.flatMap(spellRedirect)].join(" ");
  const words = unwrap(written.flatMap(expand), variables);
  const files = node.redirects.flatMap(filesOf);

  walk.budget.words -= 1 + words.length + files.length;
  if (walk.budget.words < 0) throw new Unreadable();

  const fed = walk.fed || node.redirects.some(({ type }) => type !== "Redirect");
  const isKnown = [...words, ...files.map(({ path }) => path)].every(({ known }) => known);
  const standsAlone = isKnown && !fed && !/[$`]/.test(variables.join()) && !folders.includes(unknownFolder);
  const inner = scriptGivenToShell(words);
  if (inner === undefined) {
    walk.script.commands.push({ text, variables, words, files, folders, standsAlone });
    return foldersAfter(words, folders);
  }

  if (variables.length + files.length > 0) {
    walk.script.commands.push({ text, variables, words: [], files, folders, standsAlone });
  } else if (words.length === 3 && node.end - node.pos === walk.script.source.length) {
    walk.script.source = inner.trim();
  }
  visit(parse(inner), folders, { ...walk, fed: fed || files.some(({ writes }) => !writes) });
  return folders;
}

/** A chain can stop at any link. Only a `cd` that comes first and names an existing folder is sure to happen. */
function visitStatement({ command, background }: Statement, folders: string[], walk: Walk): string[] {
  const { commands, operators } = command.type === "AndOr" ? command : { commands: [command], operators: [] };
  let current = folders;
  let ifStopped: string[] = [];

  for (const [index, link] of commands.entries()) {
    const before = operators[index - 1] === "||" ? either(current, ifStopped) : current;
    current = visit(link, before, walk);
    const isSure = index === 0 && (current === before || current.every((folder) => entryAt(folder)?.isDirectory()));
    if (!isSure) ifStopped = either(ifStopped, before);
  }
  return background ? folders : either(current, ifStopped);
}

/** Returns the folders that the shell could be in afterwards. */
function visit(node: SyntaxNode, folders: string[], outer: Walk): string[] {
  const isPipe = node.type === "Pipeline" && node.commands.length > 1;
  const walk = { ...outer, depth: outer.depth + 1, fed: outer.fed || node.type === "Redirected" };
  if (walk.depth > most.depth || node.type === "Function" || node.type === "Coproc") throw new Unreadable();
  if ("script" in node && !node.script) throw new Unreadable();
  if (node.type === "Script" && node.errors?.length) throw new Unreadable();
  if (node.type === "Statement") return visitStatement(node, folders, walk);

  if (isPipe) {
    for (const [index, command] of node.commands.entries())
      visit(command, folders, { ...walk, fed: walk.fed || index > 0 });
    return folders;
  }

  const branches = ["If", "Elif", "Case", "For", "ArithmeticFor", "While", "Select"].includes(node.type);
  let current = folders;
  forEachChild(node, (child) => {
    const after = visit(child, current, walk);
    current = branches ? either(current, after) : after;
  });

  if (node.type === "Command") return visitCommand(node, folders, walk);
  if (node.type === "Redirected") {
    const text = node.redirects.flatMap(spellRedirect).join(" ");
    const files = node.redirects.flatMap(filesOf);
    walk.script.commands.push({ text, variables: [], words: [], files, folders, standsAlone: false });
  }

  // A loop that ends a round in another folder starts the next one there, which one pass does not follow.
  if (branches && "body" in node && current.length > folders.length) throw new Unreadable();
  return node.type === "Subshell" || "script" in node ? folders : current;
}

/** Undefined when it does not parse, defines functions, or is too long or too deep to follow. */
export function readScript(source: string, folder: string): Script | undefined {
  if (source.length > most.characters) return undefined;

  const script: Script = { source: source.trim(), commands: [] };
  try {
    visit(parse(source), [folder], { script, depth: 0, fed: false, budget: { words: most.words } });
    return script;
  } catch (error) {
    if (error instanceof Unreadable || error instanceof RangeError) return undefined;
    throw error;
  }
}
