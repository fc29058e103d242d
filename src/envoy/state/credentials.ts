import {
  fromStored,
  openDocument,
  type SignedDocument,
  toStored,
} from "../../contract/signed_document.ts";
import { TRUST_DOCUMENT, type TrustBundle, trustBundle } from "../../contract/trust_bundle.ts";
import { formatAddress, parseAddress } from "../../lib/address.ts";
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

  renew(certificate: string): void {
    this.#change({ certificate });
  }

  addClaim(claim: string): void {
    this.#change({ claims: [...this.#identity.claims, claim].slice(-CLAIMS_KEPT) });
  }

  markRevoked(): void {
    this.#change({ revoked: true });
  }

  #change(changes: Partial<Identity>): void {
    const next = { ...this.#identity, ...changes };
    this.save(next);
    this.#identity = next;
  }
}

/** The bundle in an identity. It was verified before it was stored there. */
export function bundleIn({ trust }: Pick<Identity, "trust">): TrustBundle {
  return trustBundle.parse(JSON.parse(new TextDecoder().decode(fromStored(trust).body)));
}
