import { api } from "../../../contract/api.ts";
import {
  splitPaths,
  type Traits,
  traitsNotice,
  traitsWantedNotice,
} from "../../../contract/traits.ts";
import { type Clock, timestamp } from "../../../lib/clock.ts";
import type { Database, Tx } from "../../platform/database/database.ts";
import type { Feature } from "../../platform/feature.ts";
import { handle } from "../../platform/http/handler.ts";
import type { Registry } from "../envoys/mod.ts";
import type { Link, Session } from "../link/mod.ts";
import { inventoryResponse, selectEnvoys } from "./inventory.ts";
import { traitsPages } from "./pages/mod.tsx";
import { groupHashes, loadReports, readGroups, type Report, saveUpdate } from "./store.ts";

export { createCustomTraits } from "./custom.ts";
export { selectEnvoys } from "./inventory.ts";
export { readGroups, storedGroup, traitsMigrations } from "./store.ts";

interface Deps {
  db: Database;
  envoys: Registry;
  link: Link;
  clock: Clock;
}

export interface TraitChanges {
  /** Calls `listener` with the groups of an envoy that have changed. */
  onChange(listener: (groups: string[], envoyId: string) => void): void;
}

/** An envoy's traits, as they go with it to another bolt. */
export interface TraitTransfer {
  pack(envoyId: string): Report & { groups: Traits } | null;
  unpack(tx: Tx, envoyId: string, packed: Report & { groups: Traits }): void;
}

/** What hosts report about themselves. They send only the groups that have changed. */
export function createTraits(
  { db, envoys, link, clock }: Deps,
): Feature & TraitChanges & TraitTransfer {
  const listeners: ((groups: string[], envoyId: string) => void)[] = [];
  const reports = loadReports(db);
  const askedFor = new WeakMap<Session, string>();

  link.onCheckIn((session, { traitsHash }) => {
    const { id } = session.envoy;
    if (traitsHash === reports.get(id)?.hash || traitsHash === askedFor.get(session)) return;
    askedFor.set(session, traitsHash);
    session.notify(traitsWantedNotice, { have: groupHashes(db, id) });
  });

  link.onNotice(traitsNotice, async (session, update) => {
    const { id } = session.envoy;
    const report = { hash: update.hash, collected_at: timestamp(clock()) };
    await db.writeSoon((tx) => saveUpdate(tx, id, { ...update, ...report }));
    reports.set(id, report);
    askedFor.delete(session);
    const groups = [...Object.keys(update.changed), ...update.removed];
    for (const listener of listeners) listener(groups, id);
  });

  const collectedAt = (id: string): string | null => reports.get(id)?.collected_at ?? null;
  return {
    onChange: (listener) => listeners.push(listener),
    pack(id): ReturnType<TraitTransfer["pack"]> {
      const report = reports.get(id);
      return report ? { ...report, groups: readGroups(db, [id]).get(id) ?? {} } : null;
    },
    unpack(tx, id, { groups, ...report }): void {
      const removed = Object.keys(groupHashes(tx, id));
      saveUpdate(tx, id, { ...report, changed: groups, removed });
      tx.afterCommit(() => {
        reports.set(id, report);
        for (const listener of listeners) listener([...Object.keys(groups), ...removed], id);
      });
    },
    pages: traitsPages,
    routes: [
      handle(api.getTraits, ({ params }) => {
        const { id, hostname } = envoys.require(params.hostname);
        const traits = readGroups(db, [id]).get(id) ?? {};
        return { hostname, collected_at: collectedAt(id), traits };
      }),
      handle(api.getInventory, async ({ query }) => {
        const chosen = await selectEnvoys(db, envoys.active(), query.where);
        return inventoryResponse(db, chosen, { show: query.show.flatMap(splitPaths), collectedAt });
      }),
    ],
  };
}
