// Fuzzes the parsers that are Muster's own. Each takes any text, and answers with a value or a refusal that names a cause.
// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the templates of plans and of the shell
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createTwoFilesPatch } from "diff";
import fc from "fast-check";
import { parse as parseJson } from "jsonc-parser";
import { expect, it } from "vitest";
import { parse } from "yaml";
import { removeEntry, writeEntry } from "../../src/cli/connect/json-entry.ts";
import { planFromList } from "../../src/cli/plan-from-list.ts";
import { parseSkill } from "../../src/local/context-tree/skill-file.ts";
import { hookFile } from "../../src/local/extensions/hook-file.ts";
import { homeConfig } from "../../src/local/home-config.ts";
import { parseProfile } from "../../src/local/profiles/parse.ts";
import { readSpendingLimits } from "../../src/local/spending-limits.ts";
import { parseYaml } from "../../src/local/yaml-file.ts";
import { readCaps } from "../../src/protocol/budgets.ts";
import { claimedPaths } from "../../src/protocol/claims.ts";
import { commitMessage } from "../../src/protocol/commit-message.ts";
import { firstTime } from "../../src/protocol/cron.ts";
import { MusterError } from "../../src/protocol/errors.ts";
import { parseExpression } from "../../src/protocol/expressions.ts";
import { duration, longDuration, toMs } from "../../src/protocol/fields.ts";
import { matching, mayOverlap } from "../../src/protocol/path-patterns.ts";
import { planFile } from "../../src/protocol/plan-file.ts";
import { resolveInputs } from "../../src/protocol/plan-inputs.ts";
import { repositoryConfig } from "../../src/protocol/repository-config.ts";
import { fillTemplate, templateOf } from "../../src/protocol/templates.ts";
import { judge, needsSecondLook } from "../../src/runner/permissions/judge.ts";
import { diagnose, refusalOf } from "../../src/runner/providers/refusals.ts";
import { applyHunks } from "../../src/runner/tools/patches/hunks.ts";
import { parseFilePatches } from "../../src/runner/tools/patches/parse.ts";
import { bounds, root, run, useWorkspace } from "../permissions/workspace.ts";
import { isFullRun } from "../support/full-run.ts";
import { seeds } from "../support/seeds.ts";
import { samples } from "./samples.ts";

useWorkspace();

function holds(arbitrary, check, numRuns = 300) {
  for (const seed of seeds(1)) {
    fc.assert(
      fc.property(arbitrary, (value) => void check(value)),
      { seed, numRuns: isFullRun ? numRuns : numRuns / 2, includeErrorInReport: true },
    );
  }
}

const awkward = [
  " ",
  "\n",
  "\t",
  "\r",
  "\0",
  "\\",
  '"',
  "'",
  "é",
  "😀",
  "\ud800",
  "\u2028",
  "__proto__",
  "constructor",
];

/** Up to `most` of these words, which spaces separate, and of the awkward ones. */
function madeOf(words, most = 10, separator = "") {
  const word = fc.oneof({ arbitrary: fc.constantFrom(...words.split(" ")), weight: 8 }, fc.constantFrom(...awkward));
  return fc.array(word, { maxLength: most, size: "max" }).map((parts) => parts.join(separator));
}

/** The text, with a few of its words and marks dropped or replaced. */
function damaged(text, words) {
  const parts = text.match(/\w+|./gs);
  const edit = fc.tuple(fc.noBias(fc.nat(parts.length - 1)), fc.nat(4), madeOf(words, 2));
  return fc.array(edit, { minLength: 1, maxLength: 3 }).map((edits) => {
    const changed = [...parts];
    for (const [at, length, added] of edits) changed.splice(at, length, added);
    return changed.join("");
  });
}

/** Undefined if it is refused. A refusal in JavaScript's own words names no cause. */
function unlessRefused(parse) {
  try {
    return parse();
  } catch (error) {
    if (!(error instanceof MusterError)) throw error;
    expect(error.message).not.toMatch(
      /Cannot read properties|is not a function|is not iterable|\[object |Cannot convert|call stack/,
    );
    return undefined;
  }
}

const yamlWords = ": - [ ] { } [] {} , # & * &a *a <<: ! | > ? ~ null --- ... % 0 -1 1e999 .nan true toString";

it.each([
  ["muster.yaml", repositoryConfig],
  ["config.yaml", homeConfig],
  ["hooks.yaml", hookFile],
  ["workflows/release.yaml", planFile],
])("a damaged %s is read or refused", (name, schema) => {
  holds(damaged(samples[name], yamlWords), (text) => unlessRefused(() => parseYaml(text, name, schema)), 100);
});

/** The settings, with the value at one place replaced by any other. */
function withOtherValue(settings) {
  const placesIn = (value) =>
    Object.entries(typeof value === "object" ? value : {}).flatMap(([key, inner]) => [
      [key],
      ...placesIn(inner).map((rest) => [key, ...rest]),
    ]);
  const others = [
    null,
    "",
    [],
    {},
    [[]],
    [null],
    [{}],
    { toString: "x" },
    { valueOf: "x", toString: "x" },
    [{ toString: "x" }],
    "constructor",
  ];

  return fc.tuple(fc.constantFrom(...placesIn(settings)), fc.constantFrom(...others)).map(([place, other]) => {
    const changed = structuredClone(settings);
    place.slice(0, -1).reduce((holder, key) => holder[key], changed)[place.at(-1)] = other;
    return JSON.stringify(changed);
  });
}

it.each([
  ["muster.yaml", repositoryConfig],
  ["config.yaml", homeConfig],
  ["workflows/release.yaml", planFile],
])("a value of the wrong kind in %s is read or refused", (name, schema) => {
  holds(withOtherValue(parse(samples[name])), (text) => unlessRefused(() => parseYaml(text, name, schema)), 100);
});

it.each([
  ["profile.md", (text) => parseProfile(text, "a.md", "muster")],
  ["subagent.md", (text) => parseProfile(text, "a.md", "claude")],
  ["SKILL.md", (text) => parseSkill(Buffer.from(text), "SKILL.md")],
])("the damaged front matter of %s is read or refused", (name, read) => {
  holds(damaged(samples[name], yamlWords), (text) => unlessRefused(() => read(text)), 100);
});

it("a description in plain words never costs a profile its other settings", () => {
  holds(
    madeOf("use when : # - [ { * & ! | > % @ `", 8, " "),
    (words) => {
      const text = `---\ndescription: ${words.replace(/[\r\n]/g, "")}\napprovalMode: read-only\n---\nReview.`;
      const profile = unlessRefused(() => parseProfile(text, "a.md", "muster"));
      if (!words.includes("\0")) expect(profile).toMatchObject({ approvalMode: "read-only", role: "Review." });
    },
    100,
  );
});

const values = { inputs: { a: "x", n: 2, list: [1, "x"] }, tasks: { t: { output: { ok: true } } }, item: null };
const expressionWords =
  "inputs.a inputs.n inputs.list tasks.t.output item . [ ] ( ) , ! && || == != < >= ? : - + 1 -1 1.5 'x' null this contains( length";

it("an expression gives data, or is refused", () => {
  holds(
    madeOf(expressionWords, 7),
    (text) => {
      const value = unlessRefused(() => ({ is: parseExpression(text).evaluate(values) }));
      if (value) expect(JSON.parse(JSON.stringify(value))).toHaveProperty("is");
    },
    1000,
  );
});

it("an expression over numbers means what it does in JavaScript", () => {
  const number = fc.constantFrom("0", "2", "-1", "1.5", "-0.5", "inputs.n");
  const comparison = fc
    .tuple(number, fc.constantFrom("==", "!=", "<", "<=", ">", ">="), number)
    .map((parts) => parts.join(" "));
  const { condition } = fc.letrec((inner) => ({
    condition: fc.oneof(
      { maxDepth: 3 },
      comparison,
      inner("condition").map((text) => `!(${text})`),
      fc.tuple(inner("condition"), fc.constantFrom("&&", "||"), inner("condition")).map((parts) => parts.join(" ")),
    ),
  }));
  holds(condition, (text) =>
    expect(parseExpression(text).evaluate(values)).toBe(new Function("inputs", `return ${text}`)(values.inputs)),
  );
});

it("a template is filled or refused, and words that were not written as one come out as they went in", () => {
  holds(
    madeOf("${{ ${{ }} }} $ { } '$' inputs.a inputs. tasks.t secrets.A ! ( || a"),
    (text) => {
      unlessRefused(() => fillTemplate(text, values, 1000));
      expect(fillTemplate(templateOf(text), { inputs: {} }, 10_000)).toBe(text);
    },
    1000,
  );
});

it("an input becomes a value that can be given again", () => {
  const type = fc.constantFrom("string", "number", "boolean", "list");
  holds(fc.tuple(type, madeOf("[ ] , 1 . e - 0 true a {}", 5)), ([kind, text]) => {
    const plan = { inputs: { a: { type: kind } }, tasks: [] };
    const resolved = unlessRefused(() => resolveInputs(plan, { a: text }));
    if (resolved) expect(JSON.stringify(resolveInputs(plan, resolved))).toBe(JSON.stringify(resolved));
  });
});

const amountWords = "0 1 90 999999999999 . , - e $ usd k M tokens turns ms s m h d w y : 30 am pm %";

it("a time is one that a timer or a date can hold", () => {
  holds(
    madeOf(amountWords, 4),
    (text) => {
      if (duration.safeParse(text).success) expect(toMs(text)).toSatisfy((ms) => ms > 0 && ms < 2 ** 31);
      if (longDuration.safeParse(text).success) expect(toMs(text)).toSatisfy((ms) => ms > 0 && ms < 2 ** 52);
      const limits = unlessRefused(() => readSpendingLimits({ until: text, timeZone: "UTC" }));
      if (limits) expect(Date.parse(limits.until)).not.toBeNaN();
    },
    1000,
  );
});

it("a budget has only caps above nothing", () => {
  holds(
    madeOf(amountWords, 6),
    (text) => {
      const caps = unlessRefused(() => readCaps(text));
      if (caps)
        expect(Math.min(...Object.values(caps))).toSatisfy((least) => least > 0 && least < Number.POSITIVE_INFINITY);
    },
    1000,
  );
});

it("a cron pattern comes round in the future, or is refused", () => {
  const now = Date.UTC(2030, 0, 1);
  holds(
    damaged("0 2 * * MON-FRI", "* / - , ? # L W 0 7 31 60 FEB @daily"),
    (cron) => {
      expect(unlessRefused(() => firstTime({ cron, timeZone: "UTC" }, now)) ?? now + 1).toBeGreaterThan(now);
    },
    100,
  );
});

it("two patterns that match one path are said to overlap", () => {
  const pattern = madeOf("a b A / / * ** ? . ./ {a,b} [ab] ( ) | ! + @ .md", 5).filter(
    (text) => claimedPaths.safeParse([text]).success,
  );
  const paths = ["a", "b", "ab", "a.md", "a/b", "b/a", "a/a.md", "a/b/a", ".a"];
  holds(pattern, (one) => {
    for (const path of matching(paths, [one]))
      expect([path, mayOverlap(one, path), mayOverlap(path, one)]).toEqual([path, true, true]);
  });
});

const fileText = madeOf("a\n b\n c\n \n --\ta\n ++\n - + @@ \r\n \ufeff", 12).map((text) => text.toWellFormed());

it("a patch between two files turns the one into the other", () => {
  holds(
    fc.tuple(fileText, fileText).filter(([before, after]) => before !== after),
    ([before, after]) => {
      const [{ hunks }] = parseFilePatches(createTwoFilesPatch("a/f", "b/f", before, after));
      expect(applyHunks("f", Buffer.from(before), hunks).toString()).toBe(after);
    },
  );
});

it("a damaged patch is applied or refused", () => {
  const patch =
    "diff --git a/f b/f\n--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n@@ -4 +4,2 @@\n d\n+e\n\\ No newline at end of file\n";
  holds(damaged(patch, "@@ - + --- +++ , 0 9 99999 /dev/null"), (text) =>
    unlessRefused(() => parseFilePatches(text).map(({ hunks }) => applyHunks("f", Buffer.from("a\nb\nc\nd\n"), hunks))),
  );
});

const shellWords =
  "echo cat rm cd git sed sh -c env timeout x= a ; && || | & ( ) { } $( ` ${ $(( [[ ]] < > << <<< <( if then fi for in do done case esac ! # ~ * $a";

it("any command gets a verdict", () => {
  holds(
    fc.oneof(madeOf(shellWords, 8, " "), madeOf(shellWords, 8)),
    (command) => {
      expect(["allowed", "asked", "denied"]).toContain(judge(run(command), bounds("guarded")).is);
      expect(needsSecondLook(run(command), bounds("guarded"))).toBeTypeOf("boolean");
    },
    500,
  );
});

it("a program that is not listed is asked about wherever in a script it stands", () => {
  const places = [
    "ls; X",
    "ls && X",
    "false || X",
    "ls | X",
    "X &",
    "(X)",
    "{ X; }",
    "! X",
    "time X",
    "echo $(X)",
    'echo "$(X)"',
    "cat <(X)",
    "a=$(X)",
    "a=($(X))",
    "echo ${a:-$(X)}",
    "echo ${a[$(X)]}",
    "echo $((1 + $(X)))",
    "(( $(X) ))",
    "[[ -n $(X) ]]",
    "echo {a,$(X)}",
    "cat <<< $(X)",
    "cat <<END\n$(X)\nEND\n",
    "ls > $(X)",
    "if X; then ls; fi",
    "if ls; then ls; else X; fi",
    "while X; do ls; done",
    "for a in $(X); do ls; done",
    "case $(X) in a) ls;; esac",
    "case a in $(X)) ls;; esac",
    "echo `X`",
    "ls # a\nX",
    "sh -c 'X'",
  ];
  holds(
    fc.array(fc.constantFrom(...places), { minLength: 1, maxLength: 3 }),
    (layers) => {
      // Quotes of one kind do not nest.
      fc.pre(["`", "'", "END"].every((quote) => layers.filter((layer) => layer.includes(quote)).length < 2));
      const command = layers.reduce((inner, layer) => layer.replace("X", () => ` ${inner} `), "deploy");
      expect(judge(run(command), bounds("guarded")).is, command).toBe("asked");
    },
    500,
  );
});

it("a provider's words give no time that the relay would refuse", () => {
  holds(
    madeOf(
      "usage-limit 429 try again retry in at after 1 1.5. 99999999999999 ms s h days Dec 26th, 2026 3:05 99:99 PM",
      9,
      " ",
    ),
    (words) => {
      const { until = "2030" } = refusalOf(diagnose(`usage limit, try again ${words}`));
      expect(until).toMatch(/^\d{4}(-|$)/);
    },
  );
});

it("a commit's message has a short subject, and ends in Muster's trailers", () => {
  holds(madeOf(`Fix . : Signed-off-by:\ta \n\n ${"long".repeat(20)}`, 12, " "), (summary) => {
    const message = commitMessage({
      summary,
      ownMessage: null,
      title: "Task",
      description: "Do it",
      trailers: { "Muster-Task": "a" },
    });
    expect(message).toMatch(/^[^\n]{1,72}\n\n(.*\n)?Muster-Task: a\n$/s);
  });
});

it("an entry goes into a client's settings and out again, and all else there stays", () => {
  const gap = fc.constantFrom("", " ", "\n", "\r\n\t", " // a, {\n", "/* b, } */");
  const shapes = ["{ }", '{ "s" : { } }', '{ "s" : { "a" : 1 , } , }', '{ "o" : [ ] , "s" : { "a" : 1 , "m" : { } } }'];
  const file = join(root, "settings.json");
  const contents = () => {
    const errors = [];
    const text = readFileSync(file, "utf8");
    const { s: { m: entry, ...others } = {}, ...rest } = parseJson(text, errors, { allowTrailingComma: true });
    return { entry, kept: { others, rest, errors, comments: text.match(/\/\/ a, \{|\/\* b, \} \*\//g) } };
  };

  holds(
    fc.tuple(fc.constantFrom(...shapes), fc.array(gap, { minLength: 20, maxLength: 20 })),
    ([shape, gaps]) => {
      // What is inside the entry goes with it.
      const parts = shape.replace('"m" : { }', '"m":{}').split(" ");
      writeFileSync(file, parts.map((part, at) => gaps[at] + part).join(""));
      const { kept } = contents();

      writeEntry(file, ["s", "m"], { command: "muster" });
      expect(contents()).toEqual({ entry: { command: "muster" }, kept });
      removeEntry(file, ["s", "m"]);
      expect(contents()).toEqual({ entry: undefined, kept });
    },
    50,
  );
});

it("any Markdown gives tasks, or is refused", () => {
  const file = join(root, "TODO.md");
  holds(
    madeOf("\n-\t \n1.\t \n\t-\t • [ ] [x] ~~ --- ``` > # a: ${{ }} inputs.a Fix"),
    (text) => {
      writeFileSync(file, text);
      const plan = unlessRefused(() => planFromList({ out: { progress() {}, colors: { dim: String } } }, file).value);
      for (const { prompt } of plan?.tasks ?? []) expect(prompt.trim()).not.toBe("");
    },
    100,
  );
});
