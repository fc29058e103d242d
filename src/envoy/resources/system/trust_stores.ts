import type { Command } from "./commands.ts";

/** Where a family of systems keeps the authorities that it trusts. */
export interface TrustStore {
  /** Where an administrator adds one. */
  anchors: string;
  /** All of them, in the one file that programs read. */
  bundle: string;
  update: Command;
}

/** Those with a folder that gives them away come first. */
export const TRUST_STORES: readonly TrustStore[] = [{
  anchors: "/etc/pki/ca-trust/source/anchors",
  bundle: "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
  update: ["update-ca-trust", "extract"],
}, {
  anchors: "/etc/ca-certificates/trust-source/anchors",
  bundle: "/etc/ca-certificates/extracted/tls-ca-bundle.pem",
  update: ["update-ca-trust", "extract"],
}, {
  anchors: "/etc/pki/trust/anchors",
  bundle: "/var/lib/ca-certificates/ca-bundle.pem",
  update: ["update-ca-certificates"],
}, {
  anchors: "/usr/local/share/ca-certificates",
  bundle: "/etc/ssl/certs/ca-certificates.crt",
  update: ["update-ca-certificates"],
}];
