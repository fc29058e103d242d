import { z } from "zod/v4";
import { secretIn } from "../../../contract/secret_path.ts";
import { asText, choice, durationOfAtLeast, flag, section } from "../../../lib/scalars.ts";

const plainText = asText(
  z.string().min(1).refine((text) => secretIn(text) === undefined, "cannot itself be a secret"),
);

export const secretsSettings = section({
  backend: choice(["local", "vault"]).prefault("local")
    .describe("`local` encrypts them in a folder. `vault` is Vault's key-value engine, version 2."),
  key_file: plainText.prefault("keys/secrets.key").describe(
    "For `local`: 32 bytes, as they are or in hexadecimal or base64. It is made if it is missing, " +
      "and removed when a passphrase takes its place.",
  ),
  secrets_dir: plainText.prefault("secrets").describe("For `local`: the folder."),
  url: asText(z.url({ protocol: /^https?$/, error: "must be an http or https address" }))
    .optional().meta({ example: "https://vault.example.org:8200" })
    .describe("Required for `vault`: its address."),
  token_file: plainText.optional().meta({ example: "/run/vault/token" })
    .describe("Required for `vault`: a file with the token. It is read for every request."),
  mount: plainText.prefault("secret").describe("For `vault`: where the engine is mounted."),
  ca_file: plainText.optional().meta({ example: "tls/vault-ca.pem" })
    .describe("For `vault`: the authority to trust, in place of the system's."),
  tls_skip_verify: flag.prefault(false).describe("For `vault`: accept any certificate."),
}).superRefine((given, context) => {
  const vault = given.backend === "vault";
  for (const key of ["url", "token_file"] as const) {
    if (vault === (given[key] !== undefined)) continue;
    const message = vault ? "is required for the vault backend" : 'needs "backend: vault"';
    context.addIssue({ code: "custom", path: [key], message });
  }
});

export const watcherSettings = section({
  enabled: flag.prefault(false).describe(
    "Look for secrets that were changed in the backend itself, and push them to their envoys.",
  ),
  poll_interval: durationOfAtLeast("100ms").prefault("5m").describe("How often."),
});
