import { api } from "../../../contract/api.ts";
import { certificateFingerprint } from "../../../lib/fingerprint.ts";
import { type Clock, timestamp } from "../../../lib/clock.ts";
import { parseDuration } from "../../../lib/duration.ts";
import { MusterError } from "../../../lib/errors.ts";
import { readableShellWord } from "../../../lib/shell_word.ts";
import { randomToken } from "../../../lib/signing.ts";
import { count } from "../../../lib/text.ts";
import type { Database } from "../../platform/database/database.ts";
import { handle, type Handler } from "../../platform/http/handler.ts";
import { type Identity, keyPin, requireAuthority } from "../../platform/pki/identity.ts";
import { TOKEN_PREFIX } from "./admission.ts";
import { deleteToken, insertToken, usableTokens } from "./token_store.ts";

export interface TokenDeps {
  db: Database;
  identity: Identity;
  apiUrl: string;
  clock: Clock;
}

export function tokenRoutes({ db, identity, apiUrl, clock }: TokenDeps): Handler[] {
  // A new host does not know our authority yet, so curl checks the server's key in its place:
  // `-k` skips only the chain, and a server with any other key is refused. The script ends
  // with an `exit` of its own, so `sh` reaches the one that `-w` adds only if the download failed.
  const enrolmentLine = (token: string): string =>
    `curl -fsSk -w 'exit 1' --pinnedpubkey '${keyPin(identity)}' ${
      readableShellWord(`${apiUrl}/bootstrap`)
    }` +
    ` | sh -s -- --token ${token}`;

  return [
    handle(api.createEnrollToken, ({ body: { pattern, ttl, uses, replace }, caller }) => {
      requireAuthority(identity);
      if (uses > 1 && pattern === undefined) {
        throw new MusterError(
          "invalid",
          '"pattern" is required for a token with more than one use',
        );
      }
      const now = clock();
      const token = randomToken(TOKEN_PREFIX);
      const created = {
        id: crypto.randomUUID(),
        pattern: pattern ?? "*",
        uses,
        uses_left: uses,
        replace,
        created_by: caller.name,
        created_at: timestamp(now),
        expires_at: timestamp(now + parseDuration(ttl)!),
      };
      db.write((tx) => {
        insertToken(tx, created, token);
        const summary = `${count(uses, "use")} for ${created.pattern} until ${created.expires_at}`;
        tx.audit(caller, "enroll_token.create", summary, { id: created.id, replace });
      });
      return {
        ...created,
        token,
        command: enrolmentLine(token),
        server_url: apiUrl,
        ca_fingerprint: certificateFingerprint(identity.ca),
      };
    }),

    handle(api.listEnrollTokens, () => ({ tokens: usableTokens(db, timestamp(clock())) })),

    handle(api.revokeEnrollToken, ({ params: { id }, caller }) =>
      db.write((tx) => {
        if (!deleteToken(tx, id)) {
          throw new MusterError("notFound", `there is no enrolment token with the id "${id}"`);
        }
        tx.audit(caller, "enroll_token.revoke", id);
        return { id, revoked: true as const };
      })),
  ];
}
