import { Buffer } from "node:buffer";
import { X509Certificate } from "node:crypto";
import { existsSync, readdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { MINUTE } from "../../lib/duration.ts";
import { unlessMissing } from "../../lib/errors.ts";
import { decodeText } from "../../lib/text.ts";
import { caCertificate } from "../../policy/resources/ca_certificate.ts";
import { readWhole } from "../../policy/tree/files.ts";
import { declaredContent } from "./fs/content.ts";
import { type Change, NotThereYet, provider } from "./provider.ts";
import { combined, inTurn, requireLinuxFor, running } from "./system/commands.ts";
import { dropIn } from "./system/drop_in.ts";
import { Programs } from "./system/programs.ts";
import { TRUST_STORES, type TrustStore } from "./system/trust_stores.ts";

const pathIn = ({ anchors }: TrustStore, name: string): string => `${anchors}/muster-${name}.crt`;

export const caCertificateProvider = provider(caCertificate, {
  // The store may come with a package that the same run installs.
  watches: ({ certificate }) => TRUST_STORES.map((store) => pathIn(store, certificate)),

  async check(attributes, host): Promise<Change | undefined> {
    requireLinuxFor("ca_certificate");
    const { certificate: name, state } = attributes;
    const given = state === "absent" ? undefined : await declaredContent(attributes, host);
    const pem = given && pemOf(readWhole(given));
    const store = TRUST_STORES.find(({ anchors }) => existsSync(anchors));
    if (!store && !pem) return undefined;
    if (!store) throw new NotThereYet("this host has no trust store. Install ca-certificates");

    const file = await dropIn({ path: pathIn(store, name), content: pem }, host);
    if (!file && (!pem || isInBundle(pem, store))) return undefined;
    const update = running(Programs.of(host), [store.update], 5 * MINUTE);
    const apply = inTurn([pem ? undefined : () => dropLinks(store, name), update]);
    return combined([file, { action: "updated", summary: "rebuilds the trust store", apply }]);
  },
});

/** Read and written again, so that a stray private key never lands in a folder that all can read. */
function pemOf(bytes: Uint8Array): string {
  const blocks = decodeText(bytes).match(
    /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g,
  );
  if (blocks && blocks.length > 1) throw new Error("it holds several certificates. Declare each");
  try {
    const body = new X509Certificate(blocks?.[0] ?? Buffer.from(bytes)).raw.toString("base64");
    return `-----BEGIN CERTIFICATE-----\n${
      body.match(/.{1,64}/g)!.join("\n")
    }\n-----END CERTIFICATE-----\n`;
  } catch {
    throw new Error("it is not a certificate");
  }
}

function isInBundle(pem: string, { bundle }: TrustStore): boolean {
  return unlessMissing(() => Deno.readTextFileSync(bundle))?.includes(pem.trimEnd()) ?? false;
}

/** Debian's update notices a removal only through `--fresh`, which empties the store meanwhile. */
function dropLinks({ bundle }: TrustStore, name: string): void {
  const folder = dirname(bundle);
  const own = `muster-${name}.pem`;
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (entry.isSymbolicLink() && (entry.name === own || Deno.readLinkSync(path) === own)) {
      rmSync(path);
    }
  }
}
