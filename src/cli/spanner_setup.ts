/** The files that pass from one server to another when a bolt is added. */
import { existsSync } from "node:fs";
import type { SpannerStatus } from "../contract/spanner.ts";
import { boltPattern, spannerName } from "../contract/spanner_roster.ts";
import { parseAddress } from "../lib/address.ts";
import { writeAtomic } from "../lib/atomic_file.ts";
import { describeError, MusterError } from "../lib/errors.ts";
import { commonName } from "../lib/glob_overlap.ts";
import { misuse, readStdin } from "../lib/prompts.ts";
import { checkSchema } from "../lib/schema_issues.ts";
import { decodeText } from "../lib/text.ts";

export function saveText(path: string, text: string): void {
  try {
    writeAtomic(path, text, { mode: 0o600 });
  } catch (cause) {
    throw new MusterError("invalid", `cannot write ${path}: ${describeError(cause)}`, { cause });
  }
}

export async function inviteIn(given: string): Promise<string> {
  if (given === "-") return await readStdin();
  return existsSync(given) ? decodeText(Deno.readFileSync(given)) : given;
}

/** Throws if the roster would refuse such a bolt. */
export function sampleSettings(
  { role, spanner_id, bolts }: SpannerStatus,
  { id, addr, patterns: listed }: { id: string; addr: string; patterns: string },
): string {
  if (role === "standalone") {
    throw new MusterError("notFound", "no spanner is configured on this server");
  }
  // A comma between braces belongs to its glob.
  const patterns = listed.split(/,(?![^{]*\})/).map((own) => own.trim()).filter(Boolean);
  if (patterns.length === 0) throw misuse("--patterns needs at least one glob.");
  for (
    const [schema, text] of [
      [spannerName, id],
      ...patterns.map((own) => [boltPattern, own] as const),
    ] as const
  ) {
    const checked = checkSchema(schema, text, `"${text}"`);
    if (!checked.ok) throw misuse(`${checked.issues[0]!.message}.`);
  }
  for (const { bolt_id, patterns: taken } of bolts) {
    if (bolt_id === id) throw new MusterError("conflict", `another bolt has the id "${id}"`);
    for (const own of patterns) {
      const theirs = taken.find((other) => commonName(own, other));
      if (theirs) throw new MusterError("conflict", `"${own}" overlaps "${theirs}" of ${bolt_id}`);
    }
  }
  const { host, port } = parseAddress(addr)!;
  const inviter = bolts.find(({ self }) => self)?.address ?? "URL";
  const quoted = JSON.stringify;
  return `# Save this as server.yaml in a new folder on ${host}. There, run "muster init" and
# "muster server", and then, with what "muster spanner bolt invite" prints here:
#   muster spanner bolt join --from ${inviter} --code INVITE
server:
  hostname: ${quoted(host)}
  api_listen: ":${port}"
  tls:
    ca_key_file: tls/ca.key
database:
  dsn: muster.db
spanner:
  mode: spanner
  spanner_id: ${quoted(spanner_id)}
  bolt_id: ${quoted(id)}
  patterns: [${patterns.map((own) => quoted(own)).join(", ")}]
`;
}
