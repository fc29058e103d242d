import { isAbsolute, relative } from "node:path";
import {
  LOCAL_ADMIN_TOKEN_FILE,
  SETTINGS_FILE,
  STACKS_FOLDER,
} from "../../contract/local_access.ts";
import { valueAt } from "../../lib/values.ts";
import type { Kept } from "./kept.ts";
import { PEER_KEY_FILE } from "./pki/peer_key.ts";
import { SIGNING_KEYS, signingKeyPath } from "./pki/signing_keys.ts";
import type { Setup } from "./settings/load.ts";

/** What a server keeps whatever its features: settings, keys, secrets and the operator's folders. */
export function ownFiles({ root, settingsPath, settings }: Setup): Kept[] {
  const named = (settingNames: string[], traits: Omit<Kept, "path"> = {}): Kept[] =>
    settingNames.flatMap((setting) => {
      const path = valueAt(settings, setting.split("."));
      return typeof path === "string" ? [{ path, setting, ...traits }] : [];
    });
  const own = { own: true };
  const { backend, token_file = "" } = settings.secrets;
  return [
    { path: settingsPath, restoredAs: SETTINGS_FILE, ...own },
    ...[LOCAL_ADMIN_TOKEN_FILE, PEER_KEY_FILE].map((path) => ({ path, ...own })),
    ...SIGNING_KEYS.map((name) => ({ path: relative(root, signingKeyPath(root, name)) })),
    ...named(["server.tls.ca_file", "server.tls.ca_key_file"]),
    ...named(["server.tls.cert_file", "server.tls.key_file"], own),
    ...backend === "local"
      ? named(["secrets.key_file", "secrets.secrets_dir"], { together: true })
      // A token outside the folder is Vault's agent's to write.
      : named(["secrets.ca_file", ...isAbsolute(token_file) ? [] : ["secrets.token_file"]], own),
    ...named(["paths.custom_traits", "paths.docs", "paths.tasks", "paths.workflows"]),
    ...named(["branding.logo_path", "branding.favicon_path", "auth.oidc.ca_file"], own),
    ...named(["smtp.ca_file", "ai.ca_file"], own),
    ...named(["sandgorgon.netbox.ca_file", "sandgorgon.snipeit.ca_file"], own),
    ...settings.integrations.flatMap(({ name, ca_file: path }) =>
      path ? [{ path, setting: `integrations.${name}.ca_file`, ...own }] : []
    ),
    { path: STACKS_FOLDER, ...own },
  ];
}
