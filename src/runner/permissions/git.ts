// Sorts a git invocation: it reads, it changes the agent's own branch and files, or it reaches what worktrees share.

import { combine, type Effect, knowing, reading, writing } from "./effect.ts";
import { entryAt, follow, type Place } from "./paths.ts";
import { type Arguments, findOption, list, splitArguments, type Word } from "./words.ts";

const readers = list(`status diff log show blame annotate grep shortlog describe rev-parse rev-list ls-files ls-tree
  cat-file merge-base name-rev show-ref show-branch for-each-ref diff-tree diff-index diff-files range-diff cherry
  check-ignore check-attr count-objects whatchanged var version --version`);
const ownWriters = list("add commit rm mv restore reset clean apply am merge rebase cherry-pick revert");
const sharedWriters = list(`push pull fetch gc prune repack pack-refs maintenance update-ref replace filter-branch
  bisect sparse-checkout init clone`);

const plainGlobals = list("--no-pager -P --no-optional-locks --literal-pathspecs --no-advice");
const plainSetting =
  /^((user\.(name|email)|(color|advice)\.[\w.]+|core\.quotepath|commit\.gpgsign|merge\.conflictstyle)=.*|(core|sequence)\.editor=(true|:)|core\.pager=(cat)?)$/i;

const refFilters = list("--contains --no-contains --merged --no-merged --points-at --sort --format");
const refListing = [...refFilters, ...list("-l --list -i --ignore-case --color --no-color --column --no-column")];
const branchListing = [...refListing, ...list("-a --all -r --remotes -v --verbose --show-current --no-abbrev")];
const configQueries = list("--get --get-all --get-regexp -l --list");
const configScopes = list("--global --local --system --worktree --show-origin --show-scope --name-only --bool -z");

const valuedOptions = new Map([
  ["branch", refFilters],
  ["tag", refFilters],
  ["commit", list("-m --message -F --file --author --date --trailer")],
  ["merge", list("-m --message")],
  ["rebase", list("--onto -s --strategy -X --strategy-option -C --empty --whitespace")],
  ["grep", list("-e")],
]);

function listsRefs(split: Arguments, listing: string[]): boolean {
  const namesNone = split.operands.length === 0 || findOption(split, "-l", "--list") !== undefined;
  return namesNone && split.options.every(({ name }) => listing.includes(name) || /^-\d$/.test(name));
}

/** `git config` stops reading options at the key, so `git config user.name --get` writes. */
function readsConfig(words: Word[]): boolean {
  const [first = "", ...rest] = words.map(({ value }) => value).filter((value) => !configScopes.includes(value));
  if ([...configQueries, "get", "list"].includes(first)) return true;
  return first.includes(".") && !first.startsWith("-") && words.at(-1)?.value === first && rest.length === 0;
}

/** The subcommands that read in some forms and write to shared state in all others. */
const readingForms = new Map<string, (split: Arguments, verb: string, words: Word[]) => boolean>([
  ["branch", (split) => listsRefs(split, branchListing)],
  ["tag", (split) => listsRefs(split, [...refListing, "-n"])],
  ["config", (_split, _verb, words) => readsConfig(words)],
  ["stash", (_split, _verb, [first]) => first?.value === "list" || first?.value === "show"],
  ["remote", (_split, verb) => ["", "get-url", "show"].includes(verb)],
  ["worktree", (_split, verb) => verb === "list"],
  ["submodule", (_split, verb) => ["", "status", "summary"].includes(verb)],
  ["notes", (_split, verb) => ["", "list", "show"].includes(verb)],
  ["reflog", (_split, verb) => !["expire", "delete", "drop", "write"].includes(verb)],
  ["symbolic-ref", (split) => split.operands.length === 1 && !findOption(split, "-d", "--delete")],
]);

function sharing(objection: string): Effect {
  return { writes: true, shared: true, objection };
}

function staysOnBranch(subcommand: string, words: Word[], { folder }: Place, branch: string): boolean {
  const split = splitArguments(words, ["--conflict"]);
  const [first, second] = split.operands;
  if (findOption(split, ...list("-b -B -c -C -d -t --orphan --detach --track --create --force-create"))) return false;
  if (first?.value === branch) return true;
  if (subcommand === "switch") return false;

  // `git checkout main --` switches, and so does `git checkout docs` when a folder and a branch both have that name.
  if (words.at(-1)?.value === "--") return false;
  if (!first || second || words.some(({ value }) => ["--", "--ours", "--theirs"].includes(value))) return true;
  return [".", "HEAD"].includes(first.value) || entryAt(follow(first.value, folder))?.isFile() === true;
}

function ownEffect(subcommand: string, split: Arguments, place: Place, branch: string): Effect {
  const refused = findOption(split, "--autostash", "--update-refs", "--exec", "--unsafe-paths");
  if (refused) return sharing(`${refused.name} reaches beyond the agent's own branch`);
  if (subcommand === "mv") return writing(split.operands, place);
  if (subcommand !== "rebase") return combine([{ writes: true }, knowing(split.operands)]);

  const rebased = split.operands[findOption(split, "--root") ? 0 : 1]?.value ?? branch;
  if (findOption(split, "-x")) return sharing("-x runs other commands");
  if (rebased !== branch) return sharing(`it rebases ${rebased}, which is not the agent's own branch`);
  return { writes: true, ...knowing(split.operands), shared: split.operands.some(({ known }) => !known) };
}

function subcommandEffect(subcommand: string, words: Word[], place: Place, branch: string | null): Effect {
  const split = splitArguments(words, ["--output", ...(valuedOptions.get(subcommand) ?? [])]);
  const isKnown = split.operands.every(({ known }) => known);
  const readingForm = readingForms.get(subcommand);

  if ([...ownWriters, "checkout", "switch"].includes(subcommand)) {
    if (branch === null) return sharing(`git ${subcommand} would change the person's own checkout`);
    if (ownWriters.includes(subcommand)) return ownEffect(subcommand, split, place, branch);
    if (!staysOnBranch(subcommand, words, place, branch)) return sharing("it leaves the agent's own branch");
    return combine([{ writes: true }, knowing(split.operands)]);
  }
  if (sharedWriters.includes(subcommand) || readingForm?.(split, split.operands[0]?.value ?? "", words) === false) {
    return sharing(`this use of git ${subcommand} changes what the person and the other agents share`);
  }
  if (!readingForm && !readers.includes(subcommand)) {
    return { shared: true, objection: `git ${subcommand} is not known to stay on the agent's own branch` };
  }
  if (!isKnown) return { ...knowing(split.operands), shared: readingForm !== undefined };
  if (subcommand === "grep" && findOption(split, "-O", "--open-files-in-pager"))
    return { objection: "-O runs a program" };

  const outputs = split.options.flatMap(({ name, value }) => (name === "--output" && value ? [value] : []));
  // `git diff` compares any two files, in a repository or not.
  return combine([writing(outputs, place), reading(subcommand === "diff" ? split.operands : [], place)]);
}

/** `words` are those after `git`. */
export function gitEffect(words: Word[], { workspace, folder }: Place, branch: string | null): Effect {
  const place = { workspace, folder };
  const ahead = words.toReversed();
  const redirections: Effect[] = [];

  for (let word = ahead.pop(); word; word = ahead.pop()) {
    if (plainGlobals.includes(word.value)) continue;

    if (word.value === "-C") {
      const target = ahead.pop() ?? word;
      redirections.push(reading([target], place));
      place.folder = follow(target.value, place.folder);
    } else if (word.value === "-c") {
      const setting = ahead.pop()?.value ?? "";
      if (!plainSetting.test(setting)) redirections.push({ objection: `-c ${setting} may change what git runs` });
    } else {
      const effect = combine([...redirections, subcommandEffect(word.value, ahead.reverse(), place, branch)]);
      return { ...effect, shared: effect.shared || (effect.writes && combine(redirections).objection !== undefined) };
    }
  }
  return {};
}
