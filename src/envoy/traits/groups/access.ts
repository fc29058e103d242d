/** Who can get in, and how the host proves itself. No password hash or private key is reported. */
import { Buffer } from "node:buffer";
import { createHash, X509Certificate } from "node:crypto";
import { type Group, type Probe, requireLinux, sortedMap } from "../probe.ts";

export async function users(probe: Probe): Promise<Group> {
  requireLinux();
  const groups = await probe.rows("/etc/group", ":");
  const accounts = (await probe.rows("/etc/passwd", ":")).filter((row) => row.length === 7);
  return sortedMap(accounts.map(([name, , uid, gid, , home, shell]) => [name!, {
    uid: Number(uid),
    gid: Number(gid),
    home,
    shell,
    groups: groups.filter((row) => row[2] === gid || row[3]?.split(",").includes(name!))
      .map(([group]) => group).sort(),
  }]));
}

export async function ssh(probe: Probe): Promise<Group> {
  const host_keys: Record<string, string> = {};
  for (const name of await probe.list("/etc/ssh")) {
    const kind = /^ssh_host_(\w+)_key\.pub$/.exec(name)?.[1];
    const key = kind && (await probe.rows(`/etc/ssh/${name}`))[0]?.[1];
    if (!key) continue;
    const digest = createHash("sha256").update(Buffer.from(key, "base64")).digest("base64");
    host_keys[kind] = `SHA256:${digest.replace(/=+$/, "")}`;
  }
  if (!probe.programs.has("sshd")) return { installed: false, host_keys };
  // Only sshd knows what its includes and defaults come to. It tells root alone.
  const settings = await probe.programs.rows(["sshd", "-T"], { accept: "any" });
  const setting = (key: string): string | null =>
    settings.find(([own]) => own === key)?.[1] ?? null;
  return {
    installed: true,
    host_keys,
    ports: settings.filter(([key]) => key === "port").map(([, port]) => Number(port)),
    permit_root_login: setting("permitrootlogin"),
    password_authentication: setting("passwordauthentication"),
  };
}

const CERTIFICATE_FOLDERS = [
  "/etc/ssl",
  "/etc/ssl/certs",
  "/etc/pki/tls/certs",
  "/etc/nginx/ssl",
  "/etc/apache2/ssl",
  "/etc/haproxy/certs",
];

/** The host's own certificates, by path. Links and bundles are the trust store, and are left out. */
export async function certificates(probe: Probe): Promise<Group> {
  const paths = (await probe.list("/etc/letsencrypt/live"))
    .map((site) => `/etc/letsencrypt/live/${site}/cert.pem`);
  for (const folder of CERTIFICATE_FOLDERS) {
    for (const name of await probe.list(folder)) {
      if (!/\.(pem|crt|cer)$/.test(name) || /^ca-(certificates|bundle)/.test(name)) continue;
      if (await probe.target(`${folder}/${name}`) === undefined) paths.push(`${folder}/${name}`);
    }
  }
  const found: Group = {};
  for (const path of paths) {
    const described = describeCertificate(await probe.read(path) ?? "");
    if (described) found[path] = described;
  }
  return found;
}

function describeCertificate(text: string): Group | undefined {
  const pem = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/.exec(text)?.[0];
  if (!pem) return undefined;
  try {
    const { subject, issuer, subjectAltName, validTo } = new X509Certificate(pem);
    return {
      subject: (subject ?? "").replaceAll("\n", ", "),
      issuer: (issuer ?? "").replaceAll("\n", ", "),
      names: [...(subjectAltName ?? "").matchAll(/DNS:([^,\s]+)/g)].map(([, name]) => name),
      expires_at: new Date(validTo).toISOString(),
    };
  } catch {
    return { error: "not a readable certificate" };
  }
}
