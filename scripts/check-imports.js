// Fails if an import runs against the directions that docs/architecture.md describes.

import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import ts from "typescript";

const root = process.argv[2] ?? "src";

const mayImport = {
  protocol: [],
  client: ["protocol"],
  local: ["protocol"],
  relay: ["protocol"],
  runner: ["protocol", "client", "local"],
  cli: ["protocol", "client", "local"],
};
const hosts = { "cli/commands/serve.ts": "relay", "cli/commands/runner.ts": "runner" };

/** The relay's folders that are not domains, and have no index. */
const plumbing = ["store", "http", "mcp"];

function findProblem(file, target) {
  const [part, folder] = file.split("/");
  const [targetPart, targetFolder, targetFile] = target.split("/");
  if (targetPart === "..") return undefined;

  if (targetPart !== part) {
    const allowed = mayImport[part]?.includes(targetPart) || hosts[file] === targetPart;
    return allowed ? undefined : `${part} may not import ${targetPart}`;
  }

  const crossesDomains = part === "relay" && targetFile && targetFolder !== folder && !plumbing.includes(targetFolder);
  return crossesDomains && targetFile !== "index.ts" ? `use what relay/${targetFolder}/index.ts exports` : undefined;
}

const problems = readdirSync(root, { recursive: true })
  .filter((file) => file.endsWith(".ts"))
  .flatMap((file) =>
    ts
      .preProcessFile(readFileSync(join(root, file), "utf8"))
      .importedFiles.filter(({ fileName }) => fileName.startsWith("."))
      .flatMap(({ fileName }) => {
        const problem = findProblem(file, join(dirname(file), fileName));
        return problem ? `${join(root, file)} imports ${fileName}: ${problem}` : [];
      }),
  );

for (const problem of problems) console.error(problem);
process.exitCode = problems.length > 0 ? 1 : 0;
