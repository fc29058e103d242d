import { CUSTOM_TRAITS_DOCUMENT, scriptsHeldNotice } from "../../../contract/custom_traits.ts";
import { documentBody } from "../../../contract/signed_document.ts";
import type { Clock } from "../../../lib/clock.ts";
import { SECOND } from "../../../lib/duration.ts";
import type { Log } from "../../../lib/log.ts";
import type { Signer } from "../../../lib/signing.ts";
import { slicer } from "../../../lib/timers.ts";
import { SYSTEM } from "../../platform/caller.ts";
import type { Database } from "../../platform/database/database.ts";
import { type Feature, repeat } from "../../platform/feature.ts";
import type { Link, OutgoingDocument, Session } from "../link/mod.ts";
import { readScripts } from "./script_folder.ts";
import { lastScripts, saveScripts } from "./store.ts";

interface Deps {
  folder: string;
  db: Database;
  link: Link;
  signer: Signer;
  clock: Clock;
  log: Log;
}

const LOOK_MS = 2 * SECOND;
const NONE = documentBody([]).hash;

/** Keeps envoys supplied with the custom traits' scripts. They run as root, so they are signed. */
export async function createCustomTraits(deps: Deps): Promise<Feature> {
  const { folder, db, link, signer, clock, log } = deps;
  const held = new WeakMap<Session, string>();
  /** `undefined` until the folder has been read. Envoys then keep what they have. */
  let current: OutgoingDocument | undefined;
  let warned: string[] = [];

  const offer = (session: Session): void => {
    if (!current || !held.has(session) || held.get(session) === current.body.hash) return;
    held.set(session, current.body.hash);
    session.sendDocument(signer, current);
  };
  link.onNotice(scriptsHeldNotice, (session, { hash }) => {
    held.set(session, hash || NONE);
    offer(session);
  });

  const look = async (): Promise<void> => {
    const { scripts, problems } = await readScripts(folder);
    for (const problem of problems.filter((own) => !warned.includes(own))) {
      log.warn("a custom trait is not used", { problem });
    }
    warned = problems;
    const body = documentBody(scripts);
    if (body.hash === current?.body.hash) return;
    let { serial, hash } = lastScripts(db) ?? { serial: 0, hash: NONE };
    if (hash !== body.hash) {
      // By the clock as well, so that it still rises after a database has been restored.
      [serial, hash] = [Math.max(serial + 1, clock()), body.hash];
      db.write((tx) => {
        saveScripts(tx, { serial, hash });
        tx.audit(SYSTEM, "traits.custom", scripts.map(({ name }) => name).join(", ") || "none", {
          hash,
        });
      });
    }
    current = { kind: CUSTOM_TRAITS_DOCUMENT, serial, body };
    const pause = slicer();
    for (const session of link.sessions()) {
      offer(session);
      await pause();
    }
  };
  // Before any envoy connects, so that its first run has them. A failure is logged at the next look.
  await look().catch(() => {});
  return {
    run: (signal) =>
      repeat({ name: "reading the custom traits", everyMs: LOOK_MS, log, signal }, look),
  };
}
