// Shell completion. Each shell's script only asks this command, so it never goes out of date.

import { MusterError } from "../../protocol/errors.ts";
import { sharedOptions } from "../command-line/flags.ts";
import { commandSpecs } from "../command-line/index.ts";
import { type CommandSpec, choicesAt, nameOf, summaryOf } from "../command-line/spec.ts";
import { commandNamed } from "../command-line/spellings.ts";
import type { Context } from "../context.ts";

const scripts: Record<string, string> = {
  bash: `_muster() {
  local IFS=$'\\n'
  COMPREPLY=($(muster completion bash --words -- "\${COMP_WORDS[@]:1:COMP_CWORD}" | cut -f1))
}
complete -o default -F _muster muster`,

  zsh: `_muster() {
  local -a choices
  choices=(\${(f)"$(muster completion zsh --words -- "\${(@)words[2,CURRENT]}")"})
  choices=("\${(@)choices/$'\\t'/:}")
  _describe muster choices || _files
}
compdef _muster muster`,

  fish: `function __muster_choices
  set -l words (commandline -opc)
  set -l current (commandline -ct)
  muster completion fish --words -- $words[2..] "$current"
end
complete -c muster -f -n '__muster_choices | string length -q' -a '(__muster_choices)'`,
};

type Choice = [word: string, description: string];

function choicesAfter(spec: CommandSpec, earlier: string[], current: string): Choice[] {
  const flags = Object.entries({ ...spec.options, ...sharedOptions, "--help": "show its flags and examples" });
  if (current.startsWith("-")) return flags.map(([spelling, help]) => [/--[\w-]+/.exec(spelling)?.[0] ?? "", help]);

  const takesValue = (word: string | undefined): boolean => flags.some(([spelling]) => spelling.includes(`${word} <`));
  if (earlier.at(-1)?.startsWith("-") && takesValue(earlier.at(-1))) return [];

  const given = earlier.filter(
    (word, index) => !word.startsWith("-") && !(earlier[index - 1]?.startsWith("-") && takesValue(earlier[index - 1])),
  );
  return choicesAt(spec, given.length).map((word) => [word, ""]);
}

/** With no choice, the shell offers files. */
function choicesForLast(words: string[]): Choice[] {
  const [name, ...earlier] = words.slice(0, -1);
  if (name === undefined) return commandSpecs.map((spec) => [nameOf(spec), summaryOf(spec)]);

  const spec = commandNamed(name, commandSpecs);
  return spec ? choicesAfter(spec, earlier, words.at(-1) ?? "") : [];
}

export default async function completion(
  { out }: Context,
  [shell = "", ...words]: string[],
  flags: { words?: boolean },
): Promise<undefined> {
  if (!Object.hasOwn(scripts, shell)) {
    throw new MusterError("invalid_input", `There is no completion for "${shell}".`, "Give bash, zsh or fish.");
  }

  const script = scripts[shell] ?? "";
  if (!flags.words) return void out.result({ script }, () => [script]);

  const choices = choicesForLast(words).filter(([word]) => word.startsWith(words.at(-1) ?? ""));
  out.result({ choices: choices.map(([word]) => word) }, () => choices.map((choice) => choice.join("\t").trim()));
}
