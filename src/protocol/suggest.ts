import { closest, distance } from "fastest-levenshtein";

const mostListed = 16;

/** Names the choice that was probably meant, or else lists the choices. */
export function suggest(typed: string, choices: readonly string[]): string {
  if (choices.length === 0) return "";

  const word = typed.toLowerCase().slice(0, 100);
  const nearest = closest(word, choices);
  if (distance(word, nearest.toLowerCase()) <= Math.max(2, word.length / 3)) {
    return `Did you mean "${nearest}"?`;
  }

  const more = choices.length > mostListed ? ", …" : ".";
  return `Choose from: ${choices.slice(0, mostListed).join(", ")}${more}`;
}
