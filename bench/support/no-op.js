import { startServer } from "./scratch.js";

const source = `
  const server = require("node:http").createServer((request, response) => response.end("{}"));
  server.listen(0, "127.0.0.1", () => console.log("http://127.0.0.1:" + server.address().port));`;

/** A server that does nothing: the most that Node can serve on this machine. Resolves to its URL. */
export function startNoOp() {
  return startServer("The no-op server", [process.execPath, "--eval", source], { ready: (output) => output.trim() });
}
