/** The taking side of a move. */
import { Buffer } from "node:buffer";
import { api } from "../../../../contract/api.ts";
import { moveOrder } from "../../../../contract/moves.ts";
import type { Dossier, Prospect, Verdict } from "../../../../contract/spanner_exchange.ts";
import type { Clock } from "../../../../lib/clock.ts";
import type { Log } from "../../../../lib/log.ts";
import { listSome } from "../../../../lib/text.ts";
import { slicer } from "../../../../lib/timers.ts";
import type { Actor } from "../../../platform/caller.ts";
import type { Database, Tx } from "../../../platform/database/database.ts";
import { handle, type Handler } from "../../../platform/http/handler.ts";
import { endOf, type Identity } from "../../../platform/pki/identity.ts";
import type { Settings } from "../../../platform/settings/schema.ts";
import type { Config } from "../../config/mod.ts";
import type { Registry } from "../../envoys/mod.ts";
import type { Link } from "../../link/mod.ts";
import type { SecretSupply } from "../../secrets/mod.ts";
import type { TraitTransfer } from "../../traits/mod.ts";
import type { Trust } from "../../trust/mod.ts";
import { actorAt, type Channel } from "../channel.ts";
import type { Membership } from "../roster/membership.ts";
import type { MoveBook } from "./book.ts";

export interface ArrivalDeps {
  db: Database;
  envoys: Registry;
  link: Link;
  traits: TraitTransfer;
  trust: Trust;
  supply: SecretSupply;
  config: Pick<Config, "needsOf">;
  identity: Identity;
  membership: Membership;
  channel: Channel;
  book: MoveBook;
  settings: Pick<Settings, "bootstrap">;
  clock: Clock;
  log: Log;
}

export function arrivalRoutes(deps: ArrivalDeps): Handler[] {
  const { db, link, channel, book, supply, log } = deps;
  link.onConnect(({ envoy: { id } }) => {
    if (book.of(id)?.stage !== "expected") return;
    db.writeSoon((tx) => {
      const entry = book.of(id)!;
      if (entry.stage === "expected") book.note(tx, { ...entry, stage: "here" }, []);
    }).catch((error) => log.warn("could not note that an envoy has arrived", { error }));
  });

  return [
    handle(api.moveOrders, ({ params }) => ({ orders: book.settledOrdersOf(params.envoy_id) })),

    channel.serve(api.vetEnvoys, async ({ body }) => {
      const faults = new Map<string, string | undefined>();
      const faultOf = async (path: string): Promise<string | undefined> => {
        if (!faults.has(path)) faults.set(path, await supply.faultOf(path));
        return faults.get(path);
      };
      const [verdicts, pause]: [Verdict[], () => Promise<void>] = [[], slicer()];
      for (const prospect of body.envoys) {
        verdicts.push(await vet(deps, prospect, faultOf));
        await pause();
      }
      return { verdicts };
    }),

    channel.serve(api.takeEnvoys, (request, from) => {
      const actor = actorAt(from, request);
      return db.write((tx) => ({
        refusals: request.body.envoys.map((dossier) => take(deps, tx, { dossier, actor }) ?? null),
      }));
    }),
  ];
}

/** It stores nothing. A certificate is of no use until its key has been pinned here. */
async function vet(
  deps: ArrivalDeps,
  prospect: Prospect,
  faultOf: (path: string) => Promise<string | undefined>,
): Promise<Verdict> {
  const { config, trust, identity: { authority }, settings, clock } = deps;
  const refusal = objectionTo(deps, prospect);
  if (refusal) return { refusal };
  if (!authority) return { refusal: "it can certify no envoy, without server.tls.ca_key_file" };
  const { id, hostname, public_key } = prospect;
  const needs = config.needsOf(hostname);
  const faults: string[] = [];
  for (const path of new Set([...prospect.secrets, ...needs?.secrets ?? []])) {
    const fault = await faultOf(path);
    if (fault && !faults.includes(fault)) faults.push(fault);
  }
  if (faults.length > 0) {
    return { refusal: `it lacks a secret that ${hostname} needs: ${listSome(faults, 3)}` };
  }
  const raw = new Uint8Array(Buffer.from(public_key, "hex"));
  const publicKey = await crypto.subtle.importKey("raw", raw, "Ed25519", true, ["verify"]);
  const times = { now: clock(), validityMs: settings.bootstrap.cert_validity };
  const certificate = await authority.issueForEnvoy({ id, publicKey }, times);
  const unmanaged = prospect.matched && !needs?.matched;
  return {
    order: { certificate, trust: trust.bundleFor(id) },
    warning: unmanaged ? `no block of the new bolt's tree matches ${hostname}` : "",
  };
}

/** Gives why not. The answer to one move never changes, however late or often it is asked for. */
function take(
  deps: ArrivalDeps,
  tx: Tx,
  { dossier, actor }: { dossier: Dossier; actor: Actor },
): string | undefined {
  const { envoys, traits, book } = deps;
  const { id, hostname, serial, orders } = dossier;
  const earlier = book.refusalOf(id, serial);
  if (earlier || (book.of(id)?.serial ?? 0) >= serial) return earlier;
  const refusal = objectionTo(deps, dossier);
  if (refusal) {
    book.noteRefusal(tx, dossier, refusal);
    return refusal;
  }
  const { certificate } = moveOrder.parse(JSON.parse(orders.at(-1)!.body));
  // One that comes back before it ever went may still hold the certificate that it had here.
  const formerEnd = orders.length > 1 ? envoys.withId(id)?.certificateExpiresAt : undefined;
  envoys.adopt(tx, {
    id,
    hostname,
    certificate,
    ip: dossier.state.ip,
    publicKey: dossier.public_key,
    enrolledAt: dossier.enrolled_at,
    certificateExpiresAt: Math.min(endOf(certificate), formerEnd ?? Infinity),
    lastSeen: dossier.last_seen,
    lastRunAt: dossier.last_run_at,
  }, dossier.state);
  if (dossier.traits) traits.unpack(tx, id, dossier.traits);
  book.note(tx, { envoyId: id, serial, stage: "expected", to: "" }, orders);
  tx.audit(actor, "spanner.envoy.arrive", hostname, { envoy_id: id, serial });
}

function objectionTo(
  { envoys, membership }: ArrivalDeps,
  { id, hostname, public_key }: Pick<Prospect, "id" | "hostname" | "public_key">,
): string | undefined {
  if (!membership.live) return "it was removed from the spanner";
  const [known, holder] = [envoys.withId(id), envoys.holderOf(hostname)];
  if (holder && holder !== known) return `another of its envoys has the hostname ${hostname}`;
  if (known !== envoys.withKey(public_key)) return `it knows the key of ${hostname} as another's`;
  if (known?.revokedAt && !known.movedTo) return `it has revoked ${hostname}`;
}
