import { resolve } from "node:path";
import { api } from "../../../contract/api.ts";
import type { Clock } from "../../../lib/clock.ts";
import { type Actor, SYSTEM } from "../../platform/caller.ts";
import type { Database } from "../../platform/database/database.ts";
import type { Feature } from "../../platform/feature.ts";
import { handle } from "../../platform/http/handler.ts";
import { boltKey } from "../../platform/pki/bolt_key.ts";
import type { Setup } from "../../platform/settings/load.ts";
import { OpsPuddle, type OpsPuddleDeps } from "./ops_puddle.ts";

export { OpsPuddle } from "./ops_puddle.ts";

interface Deps extends Setup, Pick<OpsPuddleDeps, "caOf"> {
  db: Database;
  clock: Clock;
}

/** A key that several servers share. It needs no spanner, until it is to own the stacks. */
export function createOpsPuddle(deps: Deps): Feature & { puddle: OpsPuddle } {
  const { root, db, secretBackend: backend, caOf, clock } = deps;
  const path = deps.settings.spanner.ops_puddle_dir;
  const as = (actor: Actor): OpsPuddle =>
    new OpsPuddle({
      ...{ backend, caOf, clock },
      folder: resolve(root, path),
      ownKey: () => boltKey(root).publicKey,
      record: (...entry) => db.write((tx) => tx.audit(actor, ...entry)),
    });
  return {
    puddle: as(SYSTEM),
    keeps: [{ path, setting: "spanner.ops_puddle_dir", together: true }],
    routes: [
      handle(api.opsPuddleStatus, ({ caller }) => as(caller).status()),
      handle(api.initOpsPuddle, ({ body, caller }) => as(caller).init(body)),
      handle(api.pairOpsPuddle, ({ caller }) => as(caller).pair()),
      handle(api.claimOpsPuddle, ({ body, caller }) => as(caller).claim(body)),
      handle(api.joinOpsPuddle, ({ body, caller }) => as(caller).join(body)),
    ],
  };
}
