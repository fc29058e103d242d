import { X509Certificate } from "node:crypto";
import { certificateNotice, certificateTakenNotice } from "../../contract/certificates.ts";
import type { Log } from "../../lib/log.ts";
import type { Credentials } from "../state/credentials.ts";
import type { Link } from "./link.ts";

/** Stores the certificates that the server sends. The stream stays, and the next dial uses them. */
export function takeCertificates(
  { link, credentials, log }: { link: Link; credentials: Credentials; log: Log },
): void {
  link.onNotice(certificateNotice, ({ pem }) => {
    credentials.renew(pem);
    link.notify(certificateTakenNotice, {});
    log.info("took up a new certificate", { until: new X509Certificate(pem).validTo });
  });
}
