import { join } from "node:path";
import { API_TOKEN_PREFIX } from "../../contract/accounts.ts";
import { LOCAL_ADMIN_TOKEN_FILE } from "../../contract/local_access.ts";
import { writeAtomic } from "../../lib/atomic_file.ts";
import { unlessMissing } from "../../lib/errors.ts";
import { randomToken } from "../../lib/signing.ts";

/** The name of whoever can read the server's folder. No user may take it. */
export const LOCAL_ADMIN = "local-admin";

/** The local admin's token, which is made if it is missing. Deleting the file rotates it. */
export function localAdminToken(root: string): string {
  const path = join(root, LOCAL_ADMIN_TOKEN_FILE);
  const existing = unlessMissing(() => Deno.readTextFileSync(path).trim());
  if (existing) return existing;
  const token = randomToken(API_TOKEN_PREFIX);
  writeAtomic(path, `${token}\n`);
  return token;
}
