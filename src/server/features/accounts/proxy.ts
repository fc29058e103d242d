import { isIP } from "node:net";
import { USERNAME } from "../../../contract/accounts.ts";
import { timestamp } from "../../../lib/clock.ts";
import { MusterError } from "../../../lib/errors.ts";
import { clip } from "../../../lib/text.ts";
import type { Caller } from "../../platform/caller.ts";
import type { Arrival } from "../../platform/http/handler.ts";
import { LOCAL_ADMIN } from "../../platform/local_admin.ts";
import { inNetworks } from "../../platform/settings/network.ts";
import type { CredentialDeps } from "./deps.ts";
import { addUser, findUserNamed } from "./user_store.ts";

/** The user whom a listed reverse proxy names. One who is new becomes a viewer. */
export function proxiedCaller(
  { db, auth: { proxy }, clock }: CredentialDeps,
  { request: { headers }, caller }: Arrival,
): Caller | undefined {
  const username = headers.get(proxy.user_header)?.trim();
  if (!username || !inNetworks(proxy.trusted, caller.source)) return undefined;
  // A header that was sent twice arrives joined by a comma, and is refused here too.
  if (!USERNAME.test(username) || username.toLowerCase() === LOCAL_ADMIN) {
    const message = `${proxy.user_header} has "${clip(username, 128)}", which cannot be a username`;
    throw new MusterError("unauthenticated", message);
  }
  // Only the last address is the proxy's own word. The client may have written the others.
  const forwarded = headers.get("x-forwarded-for")?.split(",").at(-1)?.trim() ?? "";
  const source = isIP(forwarded) ? forwarded : caller.source;
  const first = proxy.bootstrap_admin?.toLowerCase() === username.toLowerCase();
  const user = findUserNamed(db, username) ??
    db.write((tx) =>
      addUser(tx, { name: username, source }, {
        username,
        role: first ? "admin" : "viewer",
        auth_method: "proxy",
        created_at: timestamp(clock()),
      })
    );
  return { name: user.username, role: user.role, userId: user.id, source };
}
