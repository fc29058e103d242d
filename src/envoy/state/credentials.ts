import { createPublicKey, X509Certificate } from "node:crypto";
import { MOVE_DOCUMENT, moveOrder } from "../../contract/moves.ts";
import {
  fromStored,
  openDocument,
  type SignedDocument,
  toStored,
} from "../../contract/signed_document.ts";
import { TRUST_DOCUMENT, type TrustBundle, trustBundle } from "../../contract/trust_bundle.ts";
import { formatAddress, parseAddress } from "../../lib/address.ts";
import { certificateFingerprint } from "../../lib/fingerprint.ts";
import type { Identity } from "./folder.ts";

/** Enough that a server which failed to store the last few still finds the one that it has. */
const CLAIMS_KEPT = 8;

/** Who an envoy is and whom it trusts. Each change is saved before it takes effect. */
export class Credentials {
  #identity: Identity;
  #trust: TrustBundle;

  constructor(identity: Identity, private readonly save: (identity: Identity) => void) {
    this.#identity = identity;
    this.#trust = bundleIn(identity);
  }

  get identity(): Identity {
    return this.#identity;
  }

  get trust(): TrustBundle {
    return this.#trust;
  }

  /** Another number after each move to another bolt, whose serials are not the last one's. */
  get era(): number {
    return this.#identity.moved?.serial ?? 0;
  }

  /**
   * The addresses to dial, in turn. For as long as the bundle lists the server that the envoy
   * enrolled with, they include the host that it did so through, which works where the server's own
   * name does not resolve.
   */
  get addresses(): string[] {
    const listed = this.#trust.servers.map(({ grpc }) => grpc);
    const server = this.#enrolledWith;
    const port = server && listed.includes(server) ? parseAddress(server)?.port : undefined;
    if (port === undefined) return listed;
    const through = formatAddress({ host: this.#identity.enrolledVia.host, port });
    return [...new Set(listed.flatMap((own) => own === server ? [through, own] : [own]))];
  }

  /** That server's address, as the first bundle gave it. */
  get #enrolledWith(): string | undefined {
    const { enrolledVia, trust } = this.#identity;
    return enrolledVia.trustVersion === trust.serial
      ? this.#trust.servers[0]!.grpc
      : enrolledVia.server;
  }

  /** Takes a newer trust bundle, if the present one's keys signed it. */
  acceptBundle(document: SignedDocument): void {
    const { content } = openDocument(document, {
      kind: TRUST_DOCUMENT,
      envoyId: this.#identity.envoyId,
      leastSerial: this.#identity.trust.serial,
      keys: this.#trust.trust_keys,
    });
    const bundle = trustBundle.parse(content);
    const enrolledVia = { ...this.#identity.enrolledVia, server: this.#enrolledWith };
    this.#change({ trust: toStored(document), enrolledVia });
    this.#trust = bundle;
  }

  /** Goes over to another bolt, in one write, if the present one's keys say so. */
  acceptMove(document: SignedDocument): void {
    if (document.serial <= this.era) return;
    const { envoyId, moved } = this.#identity;
    const { trust_keys: keys, policy_keys, cas } = this.#trust;
    const expected = { kind: MOVE_DOCUMENT, envoyId, leastSerial: 0, keys };
    const { certificate, trust } = moveOrder.parse(openDocument(document, expected).content);
    const bundle = bundleIn({ trust });
    this.#requireOwn(certificate, bundle);
    this.#change({
      certificate,
      trust,
      enrolledVia: directTo(trust),
      moved: {
        serial: document.serial,
        formerCas: [...new Set([...moved?.formerCas ?? [], ...cas.map(certificateFingerprint)])],
        formerPolicyKeys: [...new Set([...moved?.formerPolicyKeys ?? [], ...policy_keys])],
      },
    });
    this.#trust = bundle;
  }

  renew(certificate: string): void {
    this.#requireOwn(certificate, this.#trust);
    this.#change({ certificate });
  }

  addClaim(claim: string): void {
    this.#change({ claims: [...this.#identity.claims, claim].slice(-CLAIMS_KEPT) });
  }

  markRevoked(): void {
    this.#change({ revoked: true });
  }

  #requireOwn(pem: string, { cas }: TrustBundle): void {
    const certificate = new X509Certificate(pem);
    const sound = certificate.publicKey.equals(createPublicKey(this.#identity.key)) &&
      cas.some((ca) => certificate.verify(new X509Certificate(ca).publicKey));
    if (!sound) throw new Error("it is not for this envoy's key, or not from this fleet's CA");
  }

  #change(changes: Partial<Identity>): void {
    const next = { ...this.#identity, ...changes };
    this.save(next);
    this.#identity = next;
  }
}

/** For an envoy that has never reached its server, and knows only the name in the bundle. */
export function directTo(trust: Identity["trust"]): Identity["enrolledVia"] {
  const { grpc } = bundleIn({ trust }).servers[0]!;
  return { host: parseAddress(grpc)?.host ?? grpc, trustVersion: trust.serial };
}

/** The bundle in an identity. It was verified before it was stored there. */
export function bundleIn({ trust }: Pick<Identity, "trust">): TrustBundle {
  return trustBundle.parse(JSON.parse(new TextDecoder().decode(fromStored(trust).body)));
}
