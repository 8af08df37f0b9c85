// The examples in the docs, as they stand there.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { fromMarkdown } from "mdast-util-from-markdown";
import { globSync } from "tinyglobby";
import { onTestFinished } from "vitest";

const root = resolve(import.meta.dirname, "../..");

export function everythingIn(value) {
  if (typeof value !== "object" || value === null) return [];
  return [value, ...Object.values(value).flatMap(everythingIn)];
}

/** Every Markdown node of the pages that match, with its `page`, and its place there as `at`. */
export function readDocs(pages = ["*.md", "docs/**/*.md", "examples/**/README.md"]) {
  return globSync(pages, { cwd: root })
    .sort()
    .flatMap((page) =>
      everythingIn(fromMarkdown(readFileSync(resolve(root, page), "utf8")))
        .filter(({ type }) => type !== undefined)
        .map((node) => ({ ...node, page, at: `${page}:${node.position.start.line}` })),
    );
}

export function examplesIn(page, language) {
  return readDocs([`docs/${page}`])
    .filter(({ lang }) => lang === language)
    .map(({ value }) => `${value}\n`);
}

/** The page's first block in that language. */
export function exampleIn(page, language) {
  return examplesIn(page, language)[0];
}

export function runExample(page, env) {
  return startModule(exampleIn(page, "js"), { cwd: root, env });
}

export function startModule(source, options) {
  const child = spawn(process.execPath, ["--input-type=module", "--eval", source], options);
  onTestFinished(() => void child.kill());

  const run = { output: "", done: once(child, "close").then(([code]) => ({ code, output: run.output })) };
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (chunk) => {
      run.output += chunk;
    });
  }
  return run;
}
