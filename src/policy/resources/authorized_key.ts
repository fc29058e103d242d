import { flag, listOf, parsed } from "../../lib/scalars.ts";
import { accountName, presence } from "./attributes.ts";
import { oneWhenPresent, refused, resourceType, type Thing } from "./resource_type.ts";

const KEY_LINE =
  /^\s*(?:(?!#)(?:[^\s"]|"(?:[^"\\]|\\.)*")+\s+)??(?:ssh|ecdsa|sk)-\S+\s+(AAAA[\w+/]+=*)(?:\s|$)/;

/** The key itself in a line of `authorized_keys`, without its options and its comment. */
export function keyIn(line: string): string | undefined {
  return KEY_LINE.exec(line)?.[1];
}

export const key = parsed(
  "one public key, as in a .pub file",
  (line) => !/[\0\r\n]/.test(line) && keyIn(line) ? line : undefined,
);

export const authorizedKey = resourceType({
  name: "authorized_key",
  summary: "Keys in a user's `~/.ssh/authorized_keys`. A line with the same key and other " +
    "options or another comment is replaced.",
  example: "user: deploy\nkey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIExample ci@example.org",
  attributes: () => ({
    user: accountName.describe("Whose file it is."),
    state: presence,
    key: key.optional().describe("The whole line: any options, the type, the key and any comment."),
    keys: listOf(key).optional().describe("Or a list of such lines."),
    exclusive: flag.default(false)
      .describe("The file holds these lines and nothing else. With `keys: []` it is emptied."),
  }),
  leaves({ user, key, keys = [], exclusive }): Thing[] {
    const all = `the keys of ${user}`;
    if (exclusive) return [{ name: all }];
    return (key === undefined ? keys : [key])
      .map((line) => ({ name: `${user}: the key ending ${keyIn(line)!.slice(-12)}`, within: all }));
  },
  conflicts: (given) => [
    ...oneWhenPresent({ ...given, state: "present" }, ["key", "keys"]),
    ...given.state === "absent" ? refused(given, "exclusive", "cannot go with state: absent") : [],
  ],
});
