import { call } from "../../client/call.ts";
import { type Connection, parseServerUrl } from "../../client/transport.ts";
import { enrollmentApi, registration } from "../../contract/enrollment.ts";
import { hostOf } from "../../lib/address.ts";
import { certificateFingerprint } from "../../lib/fingerprint.ts";
import { importKeyPair } from "../../lib/web_keys.ts";
import { Pkcs10CertificateRequestGenerator } from "../../lib/x509.ts";
import { directTo } from "../state/credentials.ts";
import type { Identity } from "../state/folder.ts";

/** Has a server certify a key, which stays here, under a hostname. */
export async function requestIdentity(
  connection: Connection,
  { hostname, key }: { hostname: string; key: string },
): Promise<Identity> {
  const request = await Pkcs10CertificateRequestGenerator.create({
    keys: await importKeyPair(key, "Ed25519"),
    signingAlgorithm: { name: "Ed25519" },
  });
  const csr = request.toString("pem");
  const answer = registration.parse(
    await call(connection, enrollmentApi.register, { hostname, csr }),
  );
  return {
    format: 1,
    envoyId: answer.envoy_id,
    hostname: answer.hostname,
    key,
    certificate: answer.certificate,
    trust: answer.trust,
    enrolledVia: answer.sent_on ? directTo(answer.trust) : {
      host: hostOf(parseServerUrl(connection.url)),
      trustVersion: answer.trust.serial,
    },
    claims: [],
    moved: answer.sent_on && connection.ca
      ? { serial: 0, formerCas: [certificateFingerprint(connection.ca)], formerPolicyKeys: [] }
      : undefined,
    revoked: false,
  };
}
