import { lookup } from "node:dns/promises";
import { existsSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import {
  LOCAL_ADMIN_TOKEN_FILE,
  SETTINGS_FILE,
  STACKS_FOLDER,
} from "../../contract/local_access.ts";
import { formatAddress, isWildcardHost } from "../../lib/address.ts";
import { writeAtomic } from "../../lib/atomic_file.ts";
import { SECOND } from "../../lib/duration.ts";
import { MusterError } from "../../lib/errors.ts";
import { readableShellWord } from "../../lib/shell_word.ts";
import { generateSigningKey } from "../../lib/signing.ts";
import { paint, print, warn } from "../../lib/terminal.ts";
import { settlesWithin } from "../../lib/timers.ts";
import { localAdminToken } from "../platform/local_admin.ts";
import { Authority, createAuthority, generateTlsKey } from "../platform/pki/authority.ts";
import { issueOwn } from "../platform/pki/identity.ts";
import { SIGNING_KEYS, signingKeyPath } from "../platform/pki/signing_keys.ts";
import { parseSettings, SettingsFile, type Setup } from "../platform/settings/load.ts";
import { advertisedHost } from "../platform/settings/names.ts";
import { type AdminChoices, chooseAdmin, saveAdmin } from "./first_admin.ts";
import { passphraseFrom } from "./passphrase.ts";
import { STARTER_TREE, type StarterChoices, starterSettings } from "./starter.ts";

/** Writes a file unless it is there, and gives its content either way. */
type Ensure = (
  path: string,
  make: () => string | Promise<string>,
  mode?: number,
) => Promise<string>;

export async function init(
  folder: string,
  { admin, passwordStdin, ...choices }: StarterChoices & AdminChoices,
): Promise<void> {
  const root = resolve(folder);
  const offer = !existsSync(join(root, SETTINGS_FILE));
  const firstAdmin = await chooseAdmin({ admin, passwordStdin }, { offer });
  const { setup, made } = await fillFolder(root, choices);
  if (firstAdmin) {
    await saveAdmin(setup, firstAdmin);
    made.push(`the admin ${firstAdmin.username}`);
  }
  report(setup, made);
}

/** Makes whatever a server's folder lacks, and overwrites nothing. */
export async function fillFolder(
  root: string,
  choices: StarterChoices = {},
): Promise<{ setup: Setup; made: string[] }> {
  const made: string[] = [];
  const ensure: Ensure = async (path, make, mode = 0o600) => {
    if (!existsSync(path)) {
      const content = await make();
      Deno.mkdirSync(dirname(path), { recursive: true });
      writeAtomic(path, content, { mode });
      made.push(relative(root, path));
    }
    return Deno.readTextFileSync(path);
  };

  const settingsPath = join(root, SETTINGS_FILE);
  if (existsSync(settingsPath) && Object.keys(choices).length > 0) {
    warn(
      `${SETTINGS_FILE} exists, so the options were not applied`,
    );
  }
  await ensure(settingsPath, () => firstSettings(choices));
  const setup = await new SettingsFile(settingsPath).load(passphraseFrom({}));
  await ensureCertificates(setup, ensure);
  for (const name of SIGNING_KEYS) await ensure(signingKeyPath(root, name), generateSigningKey);
  await ensure(join(root, LOCAL_ADMIN_TOKEN_FILE), () => `${localAdminToken(root)}\n`);
  if (!existsSync(join(root, STACKS_FOLDER))) {
    for (const [path, text] of Object.entries(STARTER_TREE)) {
      await ensure(join(root, STACKS_FOLDER, path), () => text, 0o644);
    }
  }
  return { setup, made };
}

async function firstSettings(choices: StarterChoices): Promise<string> {
  const text = starterSettings(choices);
  const { server } = parseSettings(SETTINGS_FILE, new TextEncoder().encode(text));
  const usesMachineName = server.hostname === "auto" && isWildcardHost(server.api_listen.host);
  if (!usesMachineName || await resolves(Deno.hostname())) return text;
  // A name that this machine cannot look up itself is no use to its hosts.
  const own = Deno.networkInterfaces()
    .find(({ family, address }) => family === "IPv4" && !address.startsWith("127."));
  return starterSettings({ ...choices, hostname: own?.address ?? "127.0.0.1" });
}

async function resolves(name: string): Promise<boolean> {
  const found = lookup(name).then(() => true, () => false);
  return await settlesWithin(found, 2 * SECOND) && await found;
}

async function ensureCertificates({ root, settings }: Setup, ensure: Ensure): Promise<void> {
  const { ca_file, ca_key_file, cert_file, key_file } = settings.server.tls;
  const at = (path: string): string => resolve(root, path);
  // A new key would not fit a certificate that is already there.
  const keyFor = (keyFile: string | undefined, certFile: string): Promise<string> =>
    ensure(at(keyFile ?? "tls/ca.key"), () => {
      if (!existsSync(at(certFile))) return generateTlsKey();
      throw new MusterError("conflict", `${at(certFile)} is there without its key`, {
        hint: "Restore the key, or move the certificate away to have both made anew.",
      });
    });

  const ca = await ensure(
    at(ca_file),
    async () => createAuthority(await keyFor(ca_key_file, ca_file), Date.now()),
    0o644,
  );
  const key = await keyFor(key_file, cert_file);
  await ensure(at(cert_file), async () => {
    const authority = new Authority(ca, await keyFor(ca_key_file, ca_file));
    return issueOwn({ authority, key }, settings, Date.now());
  }, 0o644);
}

function report({ root, settings }: Setup, made: string[]): void {
  if (made.length === 0) print(`${root} is already set up. Nothing was changed.`);
  else {
    print(`Set up ${root}:`);
    for (const path of made) print(paint("dim", `  ${path}`));
  }
  const host = advertisedHost(settings, settings.server.api_listen);
  const there = root === Deno.cwd() ? "" : `cd ${readableShellWord(root)} && `;
  print(`\nHosts will dial ${host}; server.hostname in ${SETTINGS_FILE} changes that.`);
  print("Next, start the server, and in another terminal get the line that enrols a host:\n");
  print(paint("bold", `  ${there}muster server`));
  print(paint("bold", `  ${there}muster enroll-token create`));
  print(
    `\nOr let the console lead you, at https://${
      formatAddress({ ...settings.server.api_listen, host })
    }`,
  );
}
