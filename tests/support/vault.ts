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
  return {
    port,
    caFile: `${home}/vault-ca.pem`,
    settings: { backend: "vault", url, token_file: `${home}/token` },
    /** Writes an entry as Vault's own tools would. */
    async put(path, data) {
      const response = await fetch(`${url}/v1/secret/data/${path}`, {
        method: "POST",
        headers: { "x-vault-token": "root-token" },
        body: JSON.stringify({ data }),
      });
      if (!response.ok) throw new Error(await response.text());
      await response.body.cancel();
    },
    [Symbol.asyncDispose]: () => process[Symbol.asyncDispose](),
  };
}
