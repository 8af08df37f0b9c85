// The docs against the code. This parses the examples, and tests/e2e/doc-*.test.ts run them.

import { existsSync, readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { parse } from "unbash";
import { expect, test } from "vitest";
import { referencePages } from "../scripts/reference/pages.js";
import { files } from "../scripts/reference/public-parts.js";
import { checkAction } from "../src/cli/command-line/check-action.ts";
import { sharedOptions } from "../src/cli/command-line/flags.ts";
import { commandSpecs } from "../src/cli/command-line/index.ts";
import { createProgram } from "../src/cli/command-line/program.ts";
import { commandNamed, respell } from "../src/cli/command-line/spellings.ts";
import { parseYaml } from "../src/local/yaml-file.ts";
import { explain } from "../src/protocol/errors.ts";
import { everythingIn, readDocs } from "./support/doc-examples.ts";

const root = resolve(import.meta.dirname, "..");

const nodes = readDocs();

function nodesOf(type, lang?) {
  return nodes.filter((node) => node.type === type && (lang === undefined || node.lang === lang));
}

function anchorOf(heading) {
  const words = everythingIn(heading).map(({ value = "" }) => value);
  return words
    .join("")
    .toLowerCase()
    .replace(/[^\w -]/g, "")
    .replaceAll(" ", "-");
}

test("the references are those that the code gives", () => {
  for (const [name, text] of Object.entries(referencePages())) {
    const isCurrent = readFileSync(`${root}/docs/reference/${name}`, "utf8") === text;
    expect(isCurrent, `Renew docs/reference/${name} with \`npm run reference\``).toBe(true);
  }
});

test("every link leads to a file and a heading that exist, and every page is linked to", () => {
  const anchors = new Set(nodesOf("heading").map((heading) => `${resolve(root, heading.page)}#${anchorOf(heading)}`));
  const links = [...nodesOf("link"), ...nodesOf("image")]
    .filter(({ url }) => !/^https?:/.test(url))
    .map(({ url, page, at }) => {
      const [path, anchor] = url.split("#");
      return { url, at, anchor, file: path ? resolve(root, dirname(page), path) : resolve(root, page) };
    });

  const broken = links.filter(({ file, anchor }) => (anchor ? !anchors.has(`${file}#${anchor}`) : !existsSync(file)));
  expect(broken.map(({ at, url }) => `${at} ${url}`)).toEqual([]);

  const isLinked = (page) => links.some(({ file }) => file === resolve(root, page));
  expect(
    nodesOf("root")
      .map(({ page }) => page)
      .filter((page) => page.startsWith("docs/") && !isLinked(page)),
  ).toEqual([]);
});

test("the command line accepts every command in an example", async () => {
  const commands = nodesOf("code", "sh").flatMap(({ value, at }) =>
    everythingIn(JSON.parse(JSON.stringify(parse(value))))
      .filter(({ type, name }) => type === "Command" && name?.text === "muster")
      .map(({ suffix }) => ({ at, words: suffix.filter(({ type }) => type !== "Redirect").map(({ value }) => value) })),
  );
  expect(commands.length).toBeGreaterThan(200);

  const program = createProgram(async (spec, { args }) => checkAction(spec, respell(spec, args)));
  for (const command of [program, ...program.commands]) command.configureOutput({ writeErr() {}, writeOut() {} });

  const refused = [];
  for (const { at, words } of commands) {
    await program.parseAsync(words, { from: "user" }).catch(({ exitCode, message }) => {
      if (exitCode !== 0) refused.push(`${at} ${message}`);
    });
  }
  expect(refused).toEqual([]);
});

test("every command and flag that the text names exists", () => {
  const unknown = nodesOf("inlineCode").flatMap(({ value, at }) => {
    const [, name] = /^muster ([a-z]+)\b(?!\.)/.exec(value) ?? [];
    if (name === undefined || name === "help") return [];

    const spec = commandNamed(name, commandSpecs);
    const known = Object.keys({ ...spec?.options, ...sharedOptions, "--help": "" })
      .join(" ")
      .split(/,? /);
    const flags = value.match(/(?<= )--[a-z][\w-]*/g) ?? [];
    return spec && flags.every((flag) => known.includes(flag)) ? [] : `${at} ${value}`;
  });
  expect(unknown).toEqual([]);
});

test("every YAML example is a file that Muster accepts", () => {
  const isSlacks = ({ value }) => value.startsWith("display_information");

  const refused = nodesOf("code", "yaml").flatMap((block) => {
    const text = block.value.startsWith("- ") ? `tasks:\n${block.value}` : block.value;
    const problems = Object.values(files).flatMap(({ schema }) => {
      try {
        parseYaml(text, block.at, schema);
        return [];
      } catch (error) {
        return explain(error);
      }
    });
    return problems.length < Object.keys(files).length || isSlacks(block) ? [] : [problems];
  });
  expect(refused).toEqual([]);
});
