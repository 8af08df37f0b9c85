// Follows the gate command into the repository: to the scripts that it runs, through package.json and make.

import { posix } from "node:path";
import { readAt, type Sides } from "./changes.ts";
import { isTestFile } from "./test-files.ts";

const interpreters = /^(sh|bash|zsh|dash|node|tsx|deno|python[\d.]*|ruby|perl|php|source|\.)$/;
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

/** Names the parts of the gate that differ between the two sides. */
export async function findGateEdits({ git, before, after }: Sides, paths: string[], gate: string): Promise<string[]> {
  const edits = new Set<string>();
  const readBoth = async (path: string): Promise<[string, string]> => {
    const old = await readAt(git, before, path);
    return [old, paths.includes(path) ? await readAt(git, after, path) : old];
  };

  // The set grows as it is walked.
  const commands = new Set(commandsIn(gate).map((words) => words.join(" ")));
  const follow = (script: string): void => {
    for (const words of commandsIn(script)) if (commands.size < mostCommands) commands.add(words.join(" "));
  };

  for (const command of commands) {
    const [program = "", ...args] = command.split(" ");
    const operands = args.filter((arg) => !arg.startsWith("-"));

    if (packageManagers.test(program)) {
      const [old = {}, now = {}] = (await readBoth("package.json")).map(scriptsOf);
      const name = operands.find((operand) => !/^run(-script)?$/.test(operand));
      for (const script of [`pre${name}`, `${name}`, `post${name}`]) {
        if (old[script] !== now[script]) edits.add(`the script "${script}" in package.json`);
        if (typeof old[script] === "string") follow(old[script]);
      }
    } else if (program === "make") {
      for (const file of makefiles) {
        const [old, now] = await readBoth(file);
        for (const target of operands) {
          const [heading = "", ...recipe] = ruleOf(old, target).split("\n");
          if (ruleOf(old, target) !== ruleOf(now, target)) edits.add(`the target "${target}" in ${file}`);
          follow([`make ${heading.slice(heading.indexOf(":") + 1)}`, ...recipe].join("\n"));
        }
      }
    } else {
      const named =
        interpreters.test(program) && !args.some((arg) => /^-[cempr]$|^--(check|test)$/.test(arg))
          ? operands[0]
          : program;
      const script = posix.normalize(named ?? "");
      // Adding to a test file that the gate runs directly is ordinary work.
      if (paths.includes(script) && !isTestFile(script)) edits.add(script);
    }
  }
  return [...edits];
}
