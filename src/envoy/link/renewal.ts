import { createPublicKey, X509Certificate } from "node:crypto";
import { certificateNotice, certificateTakenNotice } from "../../contract/certificates.ts";
import type { Log } from "../../lib/log.ts";
import type { Credentials } from "../state/credentials.ts";
import type { Link } from "./link.ts";

/** Stores the certificates that the server sends. The stream stays, and the next dial uses them. */
export function takeCertificates(
  { link, credentials, log }: { link: Link; credentials: Credentials; log: Log },
): void {
  link.onNotice(certificateNotice, ({ pem }) => {
    const { identity, trust } = credentials;
    const certificate = new X509Certificate(pem);
    const sound = certificate.publicKey.equals(createPublicKey(identity.key)) &&
      trust.cas.some((ca) => certificate.verify(new X509Certificate(ca).publicKey));
    if (!sound) throw new Error("it is not for this envoy's key, or not from this fleet's CA");
    credentials.renew(pem);
    link.notify(certificateTakenNotice, {});
    log.info("took up a new certificate", { until: certificate.validTo });
  });
}
