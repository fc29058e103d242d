import { type User, USERNAME } from "../../../contract/accounts.ts";
import { timestamp } from "../../../lib/clock.ts";
import { sha256 } from "../../../lib/digest.ts";
import { clip } from "../../../lib/text.ts";
import type { Reader } from "../../platform/database/connection.ts";
import type { Arrival } from "../../platform/http/handler.ts";
import type { CredentialDeps } from "./deps.ts";
import type { Claims } from "./oidc.ts";
import * as store from "./user_store.ts";

/**
 * Starts a session for whom the provider vouches. They are known by issuer and subject alone,
 * because people can often choose their own name and address at a provider.
 */
export function signInWithClaims(
  { db, auth: { oidc }, sessions, clock }: CredentialDeps,
  claims: Claims,
  arrival: Arrival,
): void {
  const identity = JSON.stringify([claims.iss, claims.sub]);
  const email = claims.email_verified ? clip(claims.email, 254) : "";
  const isBootstrapAdmin = claims.sub === oidc.bootstrap_admin_subject ||
    (email !== "" && foldAscii(email) === foldAscii(oidc.bootstrap_admin_email ?? ""));

  db.write((tx) => {
    const known = store.findUserWithIdentity(tx, identity);
    const username = known?.username ?? freeName(tx, claims, identity);
    const actor = { name: username, source: arrival.caller.source };
    const user: User = known ?? store.addUser(tx, actor, {
      username,
      role: isBootstrapAdmin ? "admin" : "viewer",
      auth_method: "oidc",
      identity,
      display_name: clip(claims.name.replace(/\p{Cc}/gu, " "), 200),
      email,
      created_at: timestamp(clock()),
    });
    // The setting may have come after their first visit. While another is an admin, it does nothing.
    if (isBootstrapAdmin && store.countAdmins(tx, "oidc") === 0) {
      store.updateUser(tx, { ...user, role: "admin" });
      tx.audit(actor, "user.role_change", `${username} from ${user.role} to admin`);
    }
    sessions.start(tx, user.id, arrival);
    tx.audit(actor, "auth.login", `${username}, through ${claims.iss}`);
  });
}

/** Full lower-casing would turn another's address, with a Kelvin sign for its K, into this one. */
function foldAscii(address: string): string {
  return address.replace(/[A-Z]/g, (letter) => letter.toLowerCase());
}

function freeName(db: Reader, claims: Claims, identity: string): string {
  const wanted = [claims.preferred_username, claims.email_verified ? claims.email : "", claims.sub]
    .find((name) => USERNAME.test(name)) ?? "user";
  if (!store.isNameTaken(db, wanted)) return wanted;
  return `${wanted.slice(0, 110)}-${sha256(identity).slice(0, 8)}`;
}
