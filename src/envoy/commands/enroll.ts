import { rmSync } from "node:fs";
import { type Connection, parseServerUrl } from "../../client/transport.ts";
import { trustedCa } from "../../client/trusted_ca.ts";
import { KEY_USED } from "../../contract/enrollment.ts";
import { hostname as hostnameSchema } from "../../contract/fields.ts";
import { MusterError } from "../../lib/errors.ts";
import { certificateFingerprint } from "../../lib/fingerprint.ts";
import { checkSchema } from "../../lib/schema_issues.ts";
import { generateSigningKey } from "../../lib/signing.ts";
import { print } from "../../lib/terminal.ts";
import { requestIdentity } from "../link/registration.ts";
import { bundleIn } from "../state/credentials.ts";
import type { Identity, StateFolder } from "../state/folder.ts";
import { stopRunningEnvoy } from "./stop.ts";

export interface EnrollOptions {
  server: string;
  ca?: string;
  /** In lower-case hex. */
  caFingerprint?: string;
  token?: string;
  hostname?: string;
  force?: boolean;
}

/** Gives this host an identity. Run again, it changes nothing unless that one was revoked. */
export async function enroll(state: StateFolder, options: EnrollOptions): Promise<void> {
  const url = parseServerUrl(options.server);
  const existing = options.force ? undefined : state.identity.read();
  const hostname = checkedHostname(options.hostname ?? existing?.hostname ?? Deno.hostname());
  const ca = await trustedCa(url.href, options);
  const connection = { url: url.href, ca, token: options.token?.trim() || undefined };
  const current = existing?.revoked ? undefined : existing;
  if (current) refuseIfDifferent(current, hostname, ca);

  state.create();
  // With a token the server is asked, since it may have revoked or forgotten this host meanwhile.
  const enrolment = current && !connection.token ? undefined : await register(
    { state, hostname, connection },
    current?.key ?? state.pendingKey.readIfSound(),
  );
  if (!enrolment || enrolment.envoyId === current?.envoyId) {
    return print(`Already enrolled as ${hostname} (${current?.envoyId}).`);
  }

  const stopped = await stopRunningEnvoy(state);
  using _lock = await state.lock();
  forgetFormerIdentity(state, { keepResults: existing?.hostname === hostname });
  state.identity.write(enrolment);
  state.pendingKey.remove();
  print(`Enrolled as ${enrolment.hostname} (${enrolment.envoyId}).`);
  if (stopped) print("The envoy that ran under the former identity was stopped.");
}

function checkedHostname(given: string): string {
  const checked = checkSchema(hostnameSchema, given, `the hostname "${given}"`);
  if (checked.ok) return checked.value;
  throw new MusterError("invalid", checked.issues[0]!.message, {
    hint: "Give one with --hostname.",
  });
}

function refuseIfDifferent(identity: Identity, hostname: string, ca: string): void {
  const { cas, bolts = [] } = bundleIn(identity);
  const sameFleet = [...cas, ...bolts.map((bolt) => bolt.ca)].map(certificateFingerprint)
    .concat(identity.moved?.formerCas ?? []).includes(certificateFingerprint(ca));
  if (sameFleet && identity.hostname === hostname) return;
  const where = sameFleet ? "" : ", with another server";
  throw new MusterError(
    "conflict",
    `this host is already enrolled as ${identity.hostname}${where}`,
    {
      hint: "Add --force to give it a new identity.",
    },
  );
}

interface Applicant {
  state: StateFolder;
  hostname: string;
  connection: Connection;
}

/** Registers a key that we already have, or a new one if there is none or the server refuses it. */
async function register(
  applicant: Applicant,
  known: string | undefined,
): Promise<Identity> {
  const { state, hostname, connection } = applicant;
  const key = known ?? generateSigningKey();
  if (!known) state.pendingKey.write(key);
  try {
    return await requestIdentity(connection, { hostname, key });
  } catch (error) {
    if (!known || !(error instanceof MusterError) || error.fields.code !== KEY_USED) throw error;
    const pending = state.pendingKey.readIfSound();
    return register(applicant, pending === known ? undefined : pending);
  }
}

/** What was signed for, or said by, another identity. A pause belongs to the host, and stays. */
function forgetFormerIdentity(state: StateFolder, { keepResults }: { keepResults: boolean }): void {
  for (const file of [state.policy, state.directives, state.lastContact, state.lastRun]) {
    file.remove();
  }
  if (!keepResults) rmSync(state.at("outbox"), { recursive: true, force: true });
}
