import { Buffer } from "node:buffer";
import { api } from "../../../contract/api.ts";
import { TRAITS_LIMIT_BYTES, traitsNotice, traitsWantedNotice } from "../../../contract/traits.ts";
import { formatBytes } from "../../../lib/bytes.ts";
import { type Clock, timestamp } from "../../../lib/clock.ts";
import { MusterError } from "../../../lib/errors.ts";
import type { Database } from "../../platform/database/database.ts";
import type { Feature } from "../../platform/feature.ts";
import { handle } from "../../platform/http/handler.ts";
import type { Registry } from "../envoys/mod.ts";
import type { Link, Session } from "../link/mod.ts";
import { findTraits, loadHashes, saveTraits } from "./store.ts";

export { traitsMigrations } from "./store.ts";

interface Deps {
  db: Database;
  envoys: Registry;
  link: Link;
  clock: Clock;
}

/** What hosts report about themselves. They send it only when its hash has changed. */
export function createTraits({ db, envoys, link, clock }: Deps): Feature {
  const hashes = loadHashes(db);
  const askedFor = new WeakMap<Session, string>();

  link.onCheckIn((session, { traitsHash }) => {
    if (traitsHash === hashes.get(session.envoy.id) || traitsHash === askedFor.get(session)) return;
    askedFor.set(session, traitsHash);
    session.notify(traitsWantedNotice, {});
  });

  link.onNotice(traitsNotice, (session, { hash, traits }) => {
    const json = JSON.stringify(traits);
    if (Buffer.byteLength(json) > TRAITS_LIMIT_BYTES) {
      throw new MusterError("tooLarge", `traits may be at most ${formatBytes(TRAITS_LIMIT_BYTES)}`);
    }
    const { id } = session.envoy;
    db.write((tx) => saveTraits(tx, id, { hash, collected_at: timestamp(clock()), json }));
    hashes.set(id, hash);
    askedFor.delete(session);
  });

  return {
    routes: [
      handle(api.getTraits, ({ params }) => {
        const { id, hostname } = envoys.require(params.hostname);
        const row = findTraits(db, id);
        const traits = JSON.parse(row?.json ?? "{}");
        return { hostname, collected_at: row?.collected_at ?? null, traits };
      }),
    ],
  };
}
