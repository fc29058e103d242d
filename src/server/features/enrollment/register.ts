import { createPublicKey } from "node:crypto";
import { api } from "../../../contract/api.ts";
import { type EnrollToken, KEY_USED, type Registration } from "../../../contract/enrollment.ts";
import type { Application, Enrolled } from "../../../contract/spanner_exchange.ts";
import type { Clock } from "../../../lib/clock.ts";
import { hasStatus, MusterError, STATUS } from "../../../lib/errors.ts";
import type { Log } from "../../../lib/log.ts";
import { publicKeyHex } from "../../../lib/signing.ts";
import { Pkcs10CertificateRequest, type PublicKey } from "../../../lib/x509.ts";
import { envoyActor } from "../../platform/caller.ts";
import type { Database } from "../../platform/database/database.ts";
import { type Arrival, handle, type Handler } from "../../platform/http/handler.ts";
import { type Identity, requireAuthority } from "../../platform/pki/identity.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import type { Envoy, Registry } from "../envoys/mod.ts";
import type { License } from "../license/mod.ts";
import type { Trust } from "../trust/mod.ts";
import * as admission from "./admission.ts";
import type { Referral, Referrals } from "./referral.ts";
import { findToken, refundToken, spendToken } from "./token_store.ts";

export interface RegisterDeps {
  db: Database;
  envoys: Registry;
  trust: Trust;
  license: License;
  referrals: Referrals;
  identity: Identity;
  settings: Pick<Settings, "bootstrap">;
  clock: Clock;
  log: Log;
}

/** What lets a host in: a token of this server's, its network, or another bolt's word. */
interface Permit {
  replace: boolean;
  how: string;
  token?: EnrollToken;
}

/** From the bolt that was asked to the owner of the pattern, and on to one that has the name. */
const MOST_HOPS = 2;

export function registerRoutes(deps: RegisterDeps): Handler[] {
  const { db, referrals, settings } = deps;

  /** Turns away whoever has no chance, before their body is read. */
  const admits = ({ bearer, caller: { source } }: Arrival): boolean => {
    // The token may be from the bolt that the host belongs to.
    if (bearer?.startsWith(admission.TOKEN_PREFIX) && referrals.possible()) return true;
    if (bearer) admission.requireKnown(findToken(db, bearer));
    else if (
      admission.trustedPatterns(settings.bootstrap.trusted_enrollment, source).length === 0
    ) {
      throw admission.tokenNeeded(source);
    }
    return true;
  };

  return [
    handle(api.register, async ({ body, bearer: token, caller }): Promise<Registration> => {
      const application = { ...body, token, ip: caller.source, hops: 0 };
      const { repeated: _, ...registration } = await place(deps, application);
      return registration;
    }, admits),
    referrals.serve((application) =>
      place(deps, application).catch((error) => {
        // So that the calling bolt does not take it for a refusal of its own signature.
        if (error instanceof MusterError) error.fields.of_host = true;
        throw error;
      })
    ),
  ];
}

async function place(deps: RegisterDeps, application: Application): Promise<Enrolled> {
  const key = await provenKey(application.csr);
  const referral = await deps.referrals.find(application.hostname);
  if (!referral) return await enrol(deps, application, key);
  if (application.hops < MOST_HOPS) return await sendOn(deps, application, referral);
  throw new MusterError("unavailable", `the bolts disagree on which owns ${application.hostname}`);
}

/** A use of our token is spent first, so that two hosts cannot race for it, and given back if idle. */
async function sendOn(
  deps: RegisterDeps,
  application: Application,
  { boltId, enrol }: Referral,
): Promise<Enrolled> {
  const { db } = deps;
  const { hostname, ip, token: secret, hops } = application;
  const ours = secret !== undefined && findToken(db, secret) !== undefined;
  let [permit, refusal]: [Permit?, unknown?] = [];
  try {
    permit = authorize(deps, application);
  } catch (error) {
    // The host may be enrolled there already, or have that bolt's own leave.
    refusal = error;
  }
  const { token, ...vouched } = permit ?? { replace: false, how: "" };
  if (token) db.write((tx) => spendToken(tx, token.id));
  const refund = (): void => token && db.write((tx) => refundToken(tx, token.id));
  try {
    const enrolled = await enrol({
      ...application,
      token: ours ? undefined : secret,
      permit: permit && vouched,
      hops: hops + 1,
    });
    if (enrolled.repeated) refund();
    else {
      const payload = { envoy_id: enrolled.envoy_id, token_id: token?.id };
      const [actor, summary] = [envoyActor({ hostname, ip }), `${hostname} to the bolt ${boltId}`];
      db.write((tx) => tx.audit(actor, "spanner.envoy.send_on", summary, payload));
    }
    return { ...enrolled, sent_on: true };
  } catch (error) {
    // Where the answer was lost, the host may have been enrolled all the same.
    if (!hasStatus(error, STATUS.unavailable) || error.fields.of_host) refund();
    throw ours && refusal && hasStatus(error, STATUS.unauthenticated) ? refusal : error;
  }
}

async function enrol(
  deps: RegisterDeps,
  application: Application,
  key: { publicKey: PublicKey; hex: string },
): Promise<Enrolled> {
  const { db, envoys, trust, identity, settings, clock, log } = deps;
  const { hostname, ip } = application;
  const id = crypto.randomUUID();
  const now = clock();
  const validityMs = settings.bootstrap.cert_validity;
  const certificate = await requireAuthority(identity)
    .issueForEnvoy({ id, publicKey: key.publicKey }, { now, validityMs });
  const answer = (envoy: Envoy): Registration => ({
    envoy_id: envoy.id,
    hostname: envoy.hostname,
    certificate: envoys.certificateOf(envoy),
    trust: trust.bundleFor(envoy.id),
  });

  // Nothing is awaited from here on, so two hosts cannot race for one name or one use.
  const known = envoys.withKey(key.hex);
  if (known) return { ...answer(sameEnrolment(known, hostname, now)), repeated: true };
  const { token, replace, how } = authorize(deps, application);
  const holder = envoys.holderOf(hostname);
  if (holder && !replace) {
    throw new MusterError("conflict", `the hostname "${hostname}" is taken by another envoy`, {
      hint: `Run "muster envoys revoke ${hostname}" first, or use a token made with --replace.`,
    });
  }
  deps.license.requireRoom({ replaces: holder !== undefined });
  const envoy = db.write((tx) => {
    const actor = envoyActor({ hostname, ip });
    if (token) spendToken(tx, token.id);
    if (holder) envoys.revoke(tx, holder, { by: actor, now });
    tx.audit(actor, "envoy.enroll", `${hostname} ${how}`, {
      envoy_id: id,
      public_key: key.hex,
      token_id: token?.id,
      replaces: holder?.id,
    });
    const times = { enrolledAt: now, certificateExpiresAt: now + validityMs };
    return envoys.add(tx, { id, hostname, ip, publicKey: key.hex, certificate, ...times });
  });
  log.info("enrolled an envoy", { hostname, id, ip });
  return { ...answer(envoy), repeated: false };
}

function authorize(
  { db, settings, clock }: RegisterDeps,
  { token: secret, permit, hostname, ip }: Application,
): Permit {
  if (permit) return { ...permit, how: `${permit.how}, through another bolt` };
  if (!secret) {
    admission.requireTrusted(settings.bootstrap.trusted_enrollment, hostname, ip);
    return { replace: false, how: "from a trusted network" };
  }
  const token = admission.requireKnown(findToken(db, secret));
  admission.requireUsable(token, hostname, clock());
  return { token, replace: token.replace, how: "by token" };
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
