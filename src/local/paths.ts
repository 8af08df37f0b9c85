import { isAbsolute, relative, sep } from "node:path";

/** Whether an absolute path is the folder or lies under it. Links are not followed. */
export function isWithin(folder: string, path: string): boolean {
  return isAbsolute(path) && relative(folder, path).split(sep)[0] !== "..";
}
