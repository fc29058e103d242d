import { createPublicKey } from "node:crypto";
import { api } from "../../../contract/api.ts";
import { type EnrollToken, KEY_USED, type Registration } from "../../../contract/enrollment.ts";
import type { Clock } from "../../../lib/clock.ts";
import { MusterError } from "../../../lib/errors.ts";
import type { Log } from "../../../lib/log.ts";
import { publicKeyHex } from "../../../lib/signing.ts";
import { Pkcs10CertificateRequest, type PublicKey } from "../../../lib/x509.ts";
import { envoyActor } from "../../platform/caller.ts";
import type { Database } from "../../platform/database/database.ts";
import { type Arrival, type Context, handle, type Handler } from "../../platform/http/handler.ts";
import { type Identity, requireAuthority } from "../../platform/pki/identity.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import type { Envoy, Registry } from "../envoys/mod.ts";
import type { License } from "../license/mod.ts";
import type { Trust } from "../trust/mod.ts";
import * as admission from "./admission.ts";
import { findToken, spendToken } from "./token_store.ts";

export interface RegisterDeps {
  db: Database;
  envoys: Registry;
  trust: Trust;
  license: License;
  identity: Identity;
  settings: Pick<Settings, "bootstrap">;
  clock: Clock;
  log: Log;
}

type Request = Context<typeof api.register>;

export function registerRoute(deps: RegisterDeps): Handler {
  const { db, envoys, trust, settings } = deps;

  /** Turns away whoever has no chance, before their body is read. */
  const admits = ({ bearer, caller: { source } }: Arrival): boolean => {
    if (bearer) admission.requireKnown(findToken(db, bearer));
    else if (
      admission.trustedPatterns(settings.bootstrap.trusted_enrollment, source).length === 0
    ) {
      throw admission.tokenNeeded(source);
    }
    return true;
  };

  return handle(api.register, async (request): Promise<Registration> => {
    const envoy = await enrol(deps, request);
    return {
      envoy_id: envoy.id,
      hostname: envoy.hostname,
      certificate: envoys.certificateOf(envoy),
      trust: trust.bundleFor(envoy.id),
    };
  }, admits);
}

async function enrol(deps: RegisterDeps, request: Request): Promise<Envoy> {
  const { db, envoys, identity, settings, clock, log } = deps;
  const { body: { hostname, csr }, caller: { source: ip } } = request;
  const key = await provenKey(csr);
  const id = crypto.randomUUID();
  const now = clock();
  const validityMs = settings.bootstrap.cert_validity;
  const certificate = await requireAuthority(identity)
    .issueForEnvoy({ id, publicKey: key.publicKey }, { now, validityMs });

  // Nothing is awaited from here on, so two hosts cannot race for one name or one use.
  const known = envoys.withKey(key.hex);
  if (known) return sameEnrolment(known, hostname, now);
  const token = authorize(deps, request);
  const holder = envoys.holderOf(hostname);
  if (holder && !token?.replace) {
    throw new MusterError("conflict", `the hostname "${hostname}" is taken by another envoy`, {
      hint: `Run "muster envoys revoke ${hostname}" first, or use a token made with --replace.`,
    });
  }
  deps.license.requireRoom({ replaces: holder !== undefined });
  const envoy = db.write((tx) => {
    const actor = envoyActor({ hostname, ip });
    if (token) spendToken(tx, token.id);
    if (holder) envoys.revoke(tx, holder, { by: actor, now });
    tx.audit(
      actor,
      "envoy.enroll",
      `${hostname} ${token ? "by token" : "from a trusted network"}`,
      {
        envoy_id: id,
        public_key: key.hex,
        token_id: token?.id,
        replaces: holder?.id,
      },
    );
    const times = { enrolledAt: now, certificateExpiresAt: now + validityMs };
    return envoys.add(tx, { id, hostname, ip, publicKey: key.hex, certificate, ...times });
  });
  log.info("enrolled an envoy", { hostname, id, ip });
  return envoy;
}

/** Gives the token that lets this host in, or `undefined` when its network does. */
function authorize(
  { db, settings, clock }: RegisterDeps,
  { bearer, body: { hostname }, caller }: Request,
): EnrollToken | undefined {
  if (!bearer) {
    admission.requireTrusted(settings.bootstrap.trusted_enrollment, hostname, caller.source);
    return undefined;
  }
  const token = admission.requireKnown(findToken(db, bearer));
  admission.requireUsable(token, hostname, clock());
  return token;
}

/** A host that died before it could save our answer gets the same again, and spends nothing. */
function sameEnrolment(known: Envoy, hostname: string, now: number): Envoy {
  const ended = known.revokedAt !== null || known.certificateExpiresAt <= now;
  if (!ended && known.hostname === hostname) return known;
  const why = ended ? "was revoked or has expired" : `is enrolled as ${known.hostname}`;
  throw new MusterError("forbidden", `the key in "csr" ${why}`, { fields: { code: KEY_USED } });
}

/** The key in a signing request whose sender holds it. Nothing else in the request is used. */
async function provenKey(pem: string): Promise<{ publicKey: PublicKey; hex: string }> {
  try {
    const request = new Pkcs10CertificateRequest(pem);
    const hex = publicKeyHex(createPublicKey(request.publicKey.toString("pem")));
    if (hex && await request.verify()) return { publicKey: request.publicKey, hex };
  } catch {
    // The same message serves for every way of being wrong.
  }
  throw new MusterError(
    "invalid",
    '"csr" must be a signed PKCS#10 request for an Ed25519 key, in PEM',
  );
}
