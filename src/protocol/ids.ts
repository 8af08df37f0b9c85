const alphabet = "0123456789abcdefghjkmnpqrstvwxyz";

/** A random id such as `plan-7f3k9q2m`. Ids that people type are given a shorter length. */
export function newId(prefix: string, length = 16): string {
  const bytes = crypto.getRandomValues(new Uint8Array(length));
  return `${prefix}-${Array.from(bytes, (byte) => alphabet[byte % alphabet.length]).join("")}`;
}
