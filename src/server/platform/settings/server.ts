import { isIP } from "node:net";
import { z } from "zod/v4";
import { hostname } from "../../../contract/fields.ts";
import { parseAddress } from "../../../lib/address.ts";
import { LOG_FORMATS, LOG_LEVELS } from "../../../lib/log.ts";
import {
  choice,
  durationOfAtLeast,
  listOf,
  nonEmptyText,
  parsed,
  section,
} from "../../../lib/scalars.ts";

const listenAddress = parsed("an address such as :8443 or 127.0.0.1:8443", parseAddress);

const serverName = parsed(
  "a DNS name or an IP address",
  (name) => isIP(name) ? name : hostname.safeParse(name).data,
);

const alternativeName = parsed("a DNS name or an IP address", (name) => {
  const plain = serverName.safeParse(name.replace(/^\*\./, "")).data;
  return plain && name.startsWith("*.") ? `*.${plain}` : plain;
});

export const serverSettings = section({
  hostname: serverName.prefault("auto").describe(
    "The name that envoys are told to dial, which is put in the certificate. `auto` is the " +
      "address listened on if there is just one, and otherwise this machine's hostname.",
  ),
  api_listen: listenAddress.prefault(":8443").describe(
    "Where the REST API and the console listen, over TLS.",
  ),
  grpc_listen: listenAddress.prefault(":1530").describe("Where envoys connect, over mutual TLS."),
  tls: section({
    cert_file: nonEmptyText.prefault("tls/cert").describe("The server's certificate."),
    key_file: nonEmptyText.prefault("tls/key").describe("The key of that certificate."),
    ca_file: nonEmptyText.prefault("tls/ca")
      .describe("The authority that signed it and the envoys' certificates."),
    // With the backdating, the default is inside the 825 days that Apple's clients accept.
    cert_validity: durationOfAtLeast("2s").prefault("730d").describe(
      "How long a certificate that the server issues to itself lasts. It is reissued, with no " +
        "restart, when half of that or 90 days are left, whichever is less.",
    ),
    ca_key_file: nonEmptyText.optional().meta({
      description: "The authority's key. Without it no host can enrol, and no certificate " +
        "is renewed.",
      example: "tls/ca.key",
    }),
  }),
  tls_sans: listOf(alternativeName).prefault([])
    .describe("More names and addresses for the certificate. It is reissued at the next start."),
});

export const logSettings = section({
  level: choice(LOG_LEVELS).prefault("info").describe("`debug`, `info`, `warn` or `error`."),
  format: z.enum(LOG_FORMATS).prefault("auto")
    .describe("`json`, `text`, or `auto` for text on a terminal and JSON elsewhere."),
});
