// A real bare remote for a test's machine, and a colleague who pushes to it.

export function addRemote(machine, name = "origin") {
  const path = machine.path(`${name}.git`);
  const clone = machine.path(`${name}-colleague`);
  machine.git("clone", "--quiet", "--bare", ".", path);
  machine.git("remote", "add", name, path);
  machine.git("clone", "--quiet", path, clone);

  const git = (...args) => machine.git("-C", path, ...args);
  const colleague = (...args) => machine.git("-C", clone, ...args);

  return {
    path,
    git,
    colleague,
    subjects: (branch = "main") => git("log", "--format=%s", branch).split("\n"),
    hook: (hook, script) => machine.write(`${path}/hooks/${hook}`, `#!/bin/sh\n${script}\n`, { mode: 0o755 }),

    /** A file whose contents are null is deleted. */
    push(files, branch = "main") {
      colleague("fetch", "--quiet");
      colleague("checkout", "--quiet", "--detach", `origin/${branch}`);
      for (const [file, contents] of Object.entries(files)) {
        if (contents === null) colleague("rm", "--quiet", file);
        else machine.write(`${clone}/${file}`, contents);
      }
      colleague("add", "--all");
      colleague("commit", "--quiet", "--message", "A colleague's commit");
      colleague("push", "--quiet", "origin", `HEAD:${branch}`);
    },
  };
}
