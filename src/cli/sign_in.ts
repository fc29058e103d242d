/** The work of `muster login` and `muster logout`. */
import { dirname } from "node:path";
import { createClient } from "../client/client.ts";
import { type Connection, parseServerUrl } from "../client/transport.ts";
import { trustedCa } from "../client/trusted_ca.ts";
import { describeError, MusterError } from "../lib/errors.ts";
import { askLine, askSecret, interactive, misuse } from "../lib/prompts.ts";
import { print, remark, warn } from "../lib/terminal.ts";
import { type SavedLogin, savedLoginFile } from "./saved_login.ts";
import { findServerFolder } from "./server_access.ts";

interface Options {
  username?: string;
  passwordStdin?: boolean;
  code?: string;
  tokenStdin?: boolean;
  ca?: string;
  caFingerprint?: string;
  expiresIn?: string;
}

export async function login(given: string | undefined, options: Options): Promise<void> {
  const file = savedLoginFile();
  const before = file.readIfSound();
  const named = given ?? (Deno.env.get("MUSTER_URL") || before?.url);
  if (!named) throw misuse("Name the server, such as muster.example.org:8443.");
  const url = parseServerUrl(named).href.replace(/\/$/, "");
  const { caFingerprint, ca: caFile = caFingerprint ? undefined : Deno.env.get("MUSTER_CA") } =
    options;
  const remembered = before?.url === url ? before.ca : undefined;
  const ca = caFile || caFingerprint
    ? await trustedCa(url, { ca: caFile || undefined, caFingerprint })
    : remembered;
  await requireReachable({ url, ca });

  const credential = options.tokenStdin
    ? { token: (await askSecret("token", { name: "--token-stdin", given: true })).trim() }
    : await tokenForPassword({ url, ca }, options);
  const { username, role } = await createClient({ url, ca, ...credential }).whoAmI();
  Deno.mkdirSync(dirname(file.path), { recursive: true, mode: 0o700 });
  file.write({ url, ca, ...credential });
  if (before && before.token !== credential.token) await revoke(before);
  print(`Signed in to ${url} as ${username} (${role}).`);
  const folder = findServerFolder();
  if (folder) remark(`Commands run from here still act as the local admin of ${folder}.`);
}

export async function logout(): Promise<void> {
  const file = savedLoginFile();
  const saved = file.readIfSound();
  if (saved) await revoke(saved);
  file.remove();
  print(saved ? `Signed out of ${saved.url}.` : "You were not signed in.");
}

/** So that nobody types a password only to learn that the server is not trusted. */
async function requireReachable(connection: Connection): Promise<void> {
  try {
    await createClient(connection).health();
  } catch (error) {
    if (connection.ca || !(error instanceof MusterError) || !/trusted CA/.test(error.message)) {
      throw error;
    }
    throw new MusterError(error.status, error.message, {
      hint: "Give --ca or --ca-fingerprint. The console's page of API tokens has the line.",
    });
  }
}

/** Signs in, makes a token with that session, and ends the session. */
async function tokenForPassword(
  connection: Connection,
  options: Options,
): Promise<Pick<SavedLogin, "token" | "tokenId">> {
  const username = options.username ?? await askLine("Username", "--username");
  const password = await askSecret("password", {
    name: "--password-stdin",
    given: options.passwordStdin,
  });
  const api = createClient({ ...connection, cookies: new Map() });
  try {
    await api.login({ username, password, code: options.code });
  } catch (error) {
    if (options.code || !(error instanceof MusterError) || !error.fields.code_required) throw error;
    if (!interactive()) {
      throw new MusterError("unauthenticated", "this account needs a TOTP code: add --code");
    }
    await api.login({ username, password, code: await askLine("TOTP or recovery code", "--code") });
  }
  const { id, token } = await api.createApiToken({
    name: `muster login on ${Deno.hostname()}`,
    expires_in: options.expiresIn ?? "30d",
  });
  await api.logout();
  return { token, tokenId: id };
}

async function revoke({ tokenId, ...connection }: SavedLogin): Promise<void> {
  try {
    if (tokenId) await createClient(connection).revokeApiToken({ id: tokenId });
  } catch (error) {
    if (error instanceof MusterError && error.status === 401) return; // It is dead already.
    warn(`the old token was not revoked: ${describeError(error)}`);
  }
}
