/** Checks of what every feature stands on. They need no running server. */
import { statfs } from "node:fs/promises";
import { dirname } from "node:path";
import { formatBytes, MIB } from "../../../lib/bytes.ts";
import { timestamp } from "../../../lib/clock.ts";
import { DAY, formatDuration } from "../../../lib/duration.ts";
import { describeError, unlessMissing } from "../../../lib/errors.ts";
import { fail, type Finding, pass, warn } from "../../platform/checks.ts";
import { endOf, type Identity, reasonToReissue } from "../../platform/pki/identity.ts";
import type { SecretBackend } from "../../platform/secrets/backend.ts";
import { LocalStore } from "../../platform/secrets/local_store.ts";
import type { Settings } from "../../platform/settings/schema.ts";

const LEAST_FREE = 16 * MIB;
const CA_WARNING_MS = 365 * DAY;

/** Whether the database's disk has room, for writes and for the copy that a backup makes. */
export async function judgeDisk(databasePath: string): Promise<Finding> {
  const size = Deno.statSync(databasePath).size +
    (unlessMissing(() => Deno.statSync(`${databasePath}-wal`).size) ?? 0);
  const { bavail, bsize } = await statfs(dirname(databasePath));
  const free = bavail * bsize;
  const sizes = `the database takes ${formatBytes(size)}, and its disk has ${
    formatBytes(free)
  } free`;
  const remedy = 'Free some space, or lower database.retention and run "muster db vacuum".';
  if (free < LEAST_FREE) return fail(sizes, remedy);
  if (free < 2 * size + LEAST_FREE) return warn(`${sizes}, too little for a backup`, remedy);
  return pass(sizes);
}

export function judgeTls(identity: Identity, settings: Settings, now: number): Finding {
  const [end, caEnd] = [endOf(identity.cert), endOf(identity.ca)];
  if (caEnd - now < CA_WARNING_MS) {
    return (caEnd <= now ? fail : warn)(
      `the CA's certificate ends ${timestamp(caEnd)}`,
      "Put a longer one for the same key in server.tls.ca_file, and restart, while envoys can " +
        "still connect to learn it.",
    );
  }
  const reason = reasonToReissue(identity, settings, now);
  if (!identity.authority) {
    const remedy = "Set server.tls.ca_key_file, or replace server.tls.cert_file yourself.";
    if (reason) return (end <= now ? fail : warn)(`the certificate is due: ${reason}`, remedy);
    return warn(
      "the CA's key is not here, so no host can enrol and no certificate is renewed",
      "Set server.tls.ca_key_file.",
    );
  }
  if (end > now) return pass(`the certificate is good for ${formatDuration(end - now)}`);
  return fail(
    `the certificate ended ${timestamp(end)}`,
    "The server reissues it if it can write server.tls.cert_file. Check that, and the clock.",
  );
}

/** `probe` is a secret that the backend should be able to look for. */
export async function judgeSecrets(backend: SecretBackend, probe?: string): Promise<Finding> {
  const local = backend instanceof LocalStore;
  if (local && backend.locked && backend.hasPassphrase) {
    return warn("the local store is locked", 'Run "muster secrets unlock".');
  }
  try {
    await (local || probe ? backend.read(probe ?? "server/doctor") : backend.list());
  } catch (error) {
    if (local) throw error;
    const problem = describeError(error).replace(/\.$/, "");
    return fail(problem, "Check secrets.url and secrets.token_file.");
  }
  return pass(local ? "the local store is open" : "Vault answers");
}
