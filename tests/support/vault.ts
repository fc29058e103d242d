import { freePort, lacks, Process, until } from "./mod.ts";

export const lacksVault = lacks("vault");

/** A real Vault in development mode, on loopback, with its files in a scratch folder. */
export async function startVault(scratch, { tls = false, port = freePort() } = {}) {
  const home = scratch.write({ token: "root-token\r\n" }, `vault-${crypto.randomUUID()}`);
  const process = new Process([
    ...["vault", "server", tls ? "-dev-tls" : "-dev", "-dev-root-token-id=root-token"],
    ...["-dev-no-store-token", `-dev-listen-address=127.0.0.1:${port}`],
    ...tls ? [`-dev-tls-cert-dir=${home}`] : [],
  ], { env: { HOME: home } });
  await until("Vault is up", () => {
    if (!process.running) throw new Error(process.stdout + process.stderr);
    return process.stdout.includes("Root Token:");
  });
  const url = `${tls ? "https" : "http"}://127.0.0.1:${port}`;
  const post = async (path, body) => {
    const response = await fetch(`${url}/v1/${path}`, {
      method: "POST",
      headers: { "x-vault-token": "root-token" },
      body: JSON.stringify(body),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(text);
    return text && JSON.parse(text);
  };
  return {
    port,
    caFile: `${home}/vault-ca.pem`,
    settings: { backend: "vault", url, token_file: `${home}/token` },
    /** Writes an entry as Vault's own tools would. */
    put: (path, data) => post(`secret/data/${path}`, { data }),
    /** Replaces the token in `token_file` with one that can read only this entry. */
    async limitTo(path) {
      const policy = `path "secret/data/${path}" { capabilities = ["read"] }`;
      await post("sys/policies/acl/limited", { policy });
      const { auth } = await post("auth/token/create", { policies: ["limited"] });
      Deno.writeTextFileSync(`${home}/token`, auth.client_token);
    },
    [Symbol.asyncDispose]: () => process[Symbol.asyncDispose](),
  };
}
