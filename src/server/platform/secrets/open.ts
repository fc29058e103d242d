import { resolve } from "node:path";
import type { Settings } from "../settings/schema.ts";
import type { SecretBackend } from "./backend.ts";
import { LocalStore } from "./local_store.ts";
import { Vault } from "./vault.ts";

/** The backend that the settings choose. A local store with a passphrase starts locked. */
export async function openBackend(
  root: string,
  settings: Settings["secrets"],
): Promise<SecretBackend> {
  const at = (path: string): string => resolve(root, path);
  if (settings.backend === "vault") {
    return new Vault({
      url: settings.url!,
      mount: settings.mount,
      tokenFile: at(settings.token_file!),
      caFile: settings.ca_file && at(settings.ca_file),
      skipVerify: settings.tls_skip_verify,
    });
  }
  const store = new LocalStore(at(settings.secrets_dir), at(settings.key_file));
  await store.start();
  return store;
}
