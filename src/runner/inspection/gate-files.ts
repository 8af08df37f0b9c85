// Follows the gate command into the repository: to the scripts that it runs, through package.json and make.

import { posix } from "node:path";
import { readAt, type Sides } from "./changes.ts";
import { declaresTests } from "./test-files.ts";

const shells = /^(sh|bash|zsh|dash|source|\.)$/;
const interpreters = /^(node|tsx|deno|python[\d.]*|ruby|perl|php)$/;
const packageManagers = /^(npm|pnpm|yarn|bun)$/;
const makefiles = ["GNUmakefile", "makefile", "Makefile"];
/** These only set the scene for the command that follows them. */
const wrappers = /^(\w+=.*|env|exec|time|nice|timeout|\d+[smh]?|uv|poetry|run|npx|if|then|else|do|!)$/;
const mostCommands = 200;

/** Roughly, which is enough: a word that is split wrongly names no file. */
function commandsIn(script: string): string[][] {
  return script.split(/[;&|()\n]+/).map((command) => {
    const words = command
      .replace(/["']|^\s*[@-]/g, "")
      .trim()
      .split(/\s+/);
    const start = words.findIndex((word) => !wrappers.test(word));
    return start === -1 ? [] : words.slice(start);
  });
}

function scriptsOf(manifest: string): Record<string, unknown> {
  try {
    return JSON.parse(manifest).scripts ?? {};
  } catch {
    return {};
  }
}

/** A target's own line and its recipe. */
function ruleOf(makefile: string, target: string): string {
  const rules = makefile.match(/^[^\s#][^\n:=]*:(?!=).*(?:\r?\n\t.*)*/gm) ?? [];
  return rules.filter((rule) => rule.slice(0, rule.indexOf(":")).split(/\s+/).includes(target)).join("\n");
}

/** The file that a command runs as a program or a script, if it runs one. */
function scriptOf([program = "", ...args]: string[]): string | undefined {
  const runsNoFile = shells.test(program) ? /^-\w*c$/ : /^-[cempr]$|^--(check|test)$/;
  if (!shells.test(program) && !interpreters.test(program)) return program.includes("/") ? program : undefined;
  return args.some((arg) => runsNoFile.test(arg)) ? undefined : args.find((arg) => !arg.startsWith("-"));
}

/** Names the parts of the gate that differ between the two sides. */
export async function findGateEdits({ git, before, after }: Sides, paths: string[], gate: string): Promise<string[]> {
  const edits = new Set<string>();
  const readBoth = async (path: string): Promise<[string, string]> => {
    const old = await readAt(git, before, path);
    return [old, paths.includes(path) ? await readAt(git, after, path) : old];
  };

  // The map grows as it is walked.
  const commands = new Map<string, { folder: string; words: string[] }>();
  function follow(script: string, from: string): void {
    let folder = from;
    for (const words of commandsIn(script)) {
      if (words[0] === "cd") folder = /^[\w.][^$`]*$/.test(words[1] ?? "") ? posix.join(folder, words[1] ?? "") : from;
      else if (commands.size < mostCommands) commands.set([folder, ...words].join(" "), { folder, words });
    }
  }

  async function throughManifest(folder: string, operands: string[]): Promise<void> {
    const file = posix.join(folder, "package.json");
    const [old = {}, now = {}] = (await readBoth(file)).map(scriptsOf);
    const name = operands.find((operand) => !/^run(-script)?$/.test(operand));

    for (const script of [`pre${name}`, `${name}`, `post${name}`]) {
      if (old[script] !== now[script]) edits.add(`the script "${script}" in ${file}`);
      if (typeof old[script] === "string") follow(old[script], folder);
    }
  }

  async function throughMake(folder: string, targets: string[]): Promise<void> {
    for (const file of makefiles.map((name) => posix.join(folder, name))) {
      const [old, now] = await readBoth(file);
      const firstTarget = /^(\w[\w-]*)[^\n=]*:(?!=)/m.exec(old)?.[1] ?? "";

      for (const target of targets.length > 0 ? targets : [firstTarget]) {
        const [heading = "", ...recipe] = ruleOf(old, target).split("\n");
        const needs = heading.slice(heading.indexOf(":") + 1).trim();
        if (ruleOf(old, target) !== ruleOf(now, target)) edits.add(`the target "${target}" in ${file}`);
        for (const line of [needs && `make ${needs}`, ...recipe]) follow(line, folder);
      }
    }
  }

  async function throughScript(folder: string, file: string, isShell: boolean): Promise<void> {
    const [old, now] = await readBoth(file);
    // Adding to a file of tests that the gate runs directly is ordinary work, and removing from one is counted.
    if (old !== now && old !== "" && !declaresTests(old)) edits.add(file);
    if (isShell || /^#!.*\b(ba|z|da)?sh\b/.test(old)) follow(old.replace(/^\s*#.*/gm, ""), folder);
  }

  follow(gate, ".");
  for (const { folder, words } of commands.values()) {
    const [program = "", ...args] = words;
    const moveAt = args.findIndex((arg) => /^(-C|--prefix|--dir|--cwd)$/.test(arg));
    const movedTo = moveAt === -1 ? folder : posix.join(folder, args[moveAt + 1] ?? "");
    const operands = args.filter((arg, index) => !arg.startsWith("-") && (moveAt === -1 || index !== moveAt + 1));
    const script = scriptOf(words);

    if (packageManagers.test(program)) await throughManifest(movedTo, operands);
    else if (program === "make") await throughMake(movedTo, operands);
    else if (script) await throughScript(folder, posix.join(folder, script), shells.test(program));
  }
  return [...edits];
}
