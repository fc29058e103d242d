import { api } from "../../../contract/api.ts";
import { type Clock, timestamp } from "../../../lib/clock.ts";
import { parseDuration } from "../../../lib/duration.ts";
import { listEntries, verifyChain } from "../../platform/audit/queries.ts";
import type { Database } from "../../platform/database/database.ts";
import type { Feature } from "../../platform/feature.ts";
import { handle } from "../../platform/http/handler.ts";
import { auditPages } from "./pages/mod.tsx";

/** Reading and checking the audit chain. Every feature writes to it, through `tx.audit`. */
export function createAudit({ db, clock }: { db: Database; clock: Clock }): Feature {
  const startOf = (since: string): string => {
    const ago = parseDuration(since);
    return timestamp(ago === undefined ? Date.parse(since) : clock() - ago);
  };
  return {
    pages: auditPages,
    routes: [
      handle(api.listAudit, ({ query }) => ({
        events: listEntries(db, { ...query, since: query.since && startOf(query.since) }),
      })),
      handle(api.verifyAudit, () => verifyChain(db)),
    ],
  };
}
