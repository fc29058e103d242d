import { certificateNotice, certificateTakenNotice } from "../../../contract/certificates.ts";
import { type Clock, timestamp } from "../../../lib/clock.ts";
import { MINUTE, SECOND } from "../../../lib/duration.ts";
import type { Log } from "../../../lib/log.ts";
import { listSome } from "../../../lib/text.ts";
import { nextTurn } from "../../../lib/timers.ts";
import { X509Certificate } from "../../../lib/x509.ts";
import { SYSTEM } from "../../platform/caller.ts";
import { type Finding, pass, warn } from "../../platform/checks.ts";
import type { Database } from "../../platform/database/database.ts";
import { type Feature, repeat } from "../../platform/feature.ts";
import type { Metrics } from "../../platform/metrics.ts";
import { endOf, type Identity } from "../../platform/pki/identity.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import type { Envoy, Registry } from "../envoys/mod.ts";
import type { Link, Session } from "../link/mod.ts";

interface Deps {
  db: Database;
  envoys: Registry;
  link: Link;
  identity: Identity;
  settings: Pick<Settings, "bootstrap">;
  metrics: Metrics;
  clock: Clock;
  log: Log;
}

/** A stream that has been sent a certificate, and has not taken it, gets another after this. */
const RETRY_MS = 60 * MINUTE;

/** Gives each connected envoy a new certificate when half of the last one's time has gone. */
export function createCertificates(deps: Deps): Feature {
  const { db, envoys, link, identity, metrics, clock, log } = deps;
  const validityMs = deps.settings.bootstrap.cert_validity;
  const offered = new WeakMap<Session, { certificate: string; at: number }>();
  const endsWithin = (share: number, { certificateExpiresAt }: Envoy): boolean =>
    certificateExpiresAt - clock() < validityMs * share;

  const offer = async (session: Session): Promise<void> => {
    const [{ envoy }, { authority }, now] = [session, identity, clock()];
    if (!authority || !endsWithin(1 / 2, envoy)) return;
    if (now - (offered.get(session)?.at ?? -Infinity) < RETRY_MS) return;
    const { publicKey } = new X509Certificate(envoys.certificateOf(envoy));
    const certificate = await authority.issueForEnvoy({ id: envoy.id, publicKey }, {
      now,
      validityMs,
    });
    offered.set(session, { certificate, at: now });
    session.notify(certificateNotice, { pem: certificate });
    await nextTurn();
  };
  // One that only runs `once` is never connected for long.
  link.onConnect((session) => {
    offer(session).catch((error) => log.error("could not renew a certificate", { error }));
  });
  link.onNotice(certificateTakenNotice, async (session) => {
    const [{ envoy }, certificate] = [session, offered.get(session)?.certificate];
    if (!certificate) return;
    const certificateExpiresAt = endOf(certificate);
    await db.writeSoon((tx) => {
      envoys.renew(tx, envoy, { certificate, certificateExpiresAt });
      const summary = `${envoy.hostname} until ${timestamp(certificateExpiresAt)}`;
      tx.audit(SYSTEM, "envoy.certificate_renew", summary, { envoy_id: envoy.id });
    });
    offered.delete(session);
  });

  const overdue = (): Envoy[] => envoys.active().filter((envoy) => endsWithin(1 / 10, envoy));
  metrics.gauge("svc_certificate_expiry_timestamp_seconds", "When the server's own end", {
    label: "certificate",
    read: () => ({ server: endOf(identity.cert) / SECOND, ca: endOf(identity.ca) / SECOND }),
  });
  metrics.gauge("svc_envoy_certificates_overdue", "Envoys in their certificate's last tenth", {
    read: () => overdue().length,
  });
  return {
    checks: [{ name: "envoy_certificates", scope: "fleet", run: () => judge(overdue()) }],
    run: (signal) =>
      repeat(
        { name: "renewing certificates", everyMs: Math.min(MINUTE, validityMs / 20), log, signal },
        async () => {
          for (const session of link.sessions()) if (!signal.aborted) await offer(session);
        },
      ),
  };
}

function judge(overdue: Envoy[]): Finding {
  if (overdue.length === 0) return pass("no envoy's certificate is near its end");
  return warn(
    `the certificate has ended or soon will on ${listSome(overdue.map((own) => own.hostname))}`,
    "It is renewed when the envoy connects. Once it has ended, the host must enrol again.",
  );
}
