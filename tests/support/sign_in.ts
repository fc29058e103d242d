import { createClient } from "../../src/client/client.ts";
import { run, succeeding } from "../../scripts/fleet/mod.ts";

export const PASSWORD = "correct horse";

/** A client with no token, which keeps cookies as a browser does. */
export function visitor(server) {
  const cookies = new Map();
  return { ...createClient({ ...server.connection, token: undefined, cookies }), cookies };
}

/** A visitor who has signed in. */
export async function session(server, username, more = {}) {
  const client = visitor(server);
  await client.login({ username, password: PASSWORD, ...more });
  return client;
}

/** The code that oathtool gives for an otpauth URL or a secret, some steps of 30 s from now. */
export async function totpCode(url, steps = 0) {
  const secret = URL.parse(url)?.searchParams.get("secret") ?? url.replaceAll(" ", "");
  const now = `--now=@${Math.floor(Date.now() / 1000) + steps * 30}`;
  return (await succeeding(run(["oathtool", "--totp", "--base32", now, secret]))).trim();
}
