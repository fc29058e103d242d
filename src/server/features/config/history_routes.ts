import { api } from "../../../contract/api.ts";
import { type Clock, timestamp } from "../../../lib/clock.ts";
import { MusterError } from "../../../lib/errors.ts";
import { clip } from "../../../lib/text.ts";
import { packTree } from "../../../policy/tree/archive.ts";
import type { Database } from "../../platform/database/database.ts";
import { handle, type Handler } from "../../platform/http/handler.ts";
import { storedFiles } from "./blob_store.ts";
import { type Configuration, originOf } from "./configuration.ts";
import type { Freeze } from "./freeze.ts";
import { describeChanges } from "./manifest.ts";
import { findPublish, insertPublish, listPublishes } from "./publish_store.ts";
import { listVersions, requireVersion } from "./version_store.ts";

interface Deps {
  db: Database;
  configuration: Configuration;
  freeze: Freeze;
  clock: Clock;
}

/** Publish records, versions, rollback and the freeze. */
export function historyRoutes({ db, configuration, freeze, clock }: Deps): Handler[] {
  const freezeState = (): { frozen: boolean; freeze_until: string | null } => {
    const { until } = freeze;
    return { frozen: until !== null, freeze_until: until };
  };
  return [
    handle(api.listPublishes, ({ query }) => ({ publishes: listPublishes(db, query.limit) })),
    handle(api.getPublish, ({ params }) => {
      const record = findPublish(db, params.id);
      if (record) return record;
      throw new MusterError("notFound", `there is no publish record "${clip(params.id, 100)}"`);
    }),
    handle(api.recordPublish, ({ body, caller }) =>
      db.write((tx) => {
        const record = insertPublish(tx, {
          ...body,
          kind: "record",
          version: null,
          operator: body.operator || caller.name,
          actor: caller.name,
          origin: originOf(caller),
          created_at: timestamp(clock()),
        });
        const payload = { publish_id: record.id, operator: record.operator };
        tx.audit(caller, "config.publish", `recorded only: ${describeChanges(body)}`, payload);
        return record;
      })),
    handle(api.listVersions, () => {
      const details = listVersions(db);
      return { versions: details.map(({ snapshot }) => snapshot), details };
    }),
    handle(api.downloadTree, ({ params }) => {
      const files = storedFiles(db, requireVersion(db, params.version).manifest);
      return new Response(ReadableStream.from(packTree(files)), {
        headers: { "content-type": api.downloadTree.response.contentType },
      });
    }),
    handle(api.rollbackConfig, async ({ params, query, caller }) => {
      const target = requireVersion(db, params.version);
      const outcome = await configuration.rollback(target, caller, originOf(caller, query.origin));
      return { ...outcome, rolled_back_to: target.version };
    }),
    handle(api.freezeConfig, ({ body, caller }) => {
      freeze.set(caller, Date.parse(body.freeze_until));
      return freezeState();
    }),
    handle(api.unfreezeConfig, ({ caller }) => {
      freeze.lift(caller);
      return freezeState();
    }),
  ];
}
