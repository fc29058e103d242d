/** How a secret is named, in the API, in a stacks tree and in `server.yaml`. */
import { z } from "zod/v4";

const PREFIX = "secret:";
const NAME = "[A-Za-z0-9_][\\w.@+-]*";

/** What follows a `#` picks one field of an entry in Vault. */
export const secretPath = z.string().max(255).regex(
  new RegExp(`^${NAME}(?:/${NAME})*(?:#${NAME})?$`),
  "must be a path such as db/password: letters, digits and . _ - @ +, with / between names",
);

/** The path in `secret:PATH`, or `undefined` for any other value. */
export function secretIn(value: unknown): string | undefined {
  if (typeof value !== "string" || !value.startsWith(PREFIX)) return undefined;
  return value.slice(PREFIX.length).trim();
}

/** A path without its `#field`. */
export function entryOf(path: string): string {
  return path.split("#")[0]!;
}

/** Whether a path is among those that are never given to a host. */
export function isServerSecret(path: string): boolean {
  return /^server\//i.test(path);
}
