import type { Clock } from "../../../lib/clock.ts";
import { MINUTE } from "../../../lib/duration.ts";
import type { Log } from "../../../lib/log.ts";
import { repeat } from "../feature.ts";
import type { Setup } from "../settings/load.ts";
import { type Identity, loadIdentity } from "./identity.ts";

interface Deps {
  setup: Setup;
  /** It is changed in place, since features hold it. */
  identity: Identity;
  /** Has the listeners show the identity as it now is. */
  present(): Promise<void>;
  clock: Clock;
  log: Log;
}

/** Reissues the server's certificate in time, and takes up one that an operator has put in place. */
export function keepIdentityFresh(
  { setup, identity, present, clock, log }: Deps,
  signal: AbortSignal,
): Promise<void> {
  const everyMs = Math.min(MINUTE, setup.settings.server.tls.cert_validity / 20);
  // One that cannot be reissued was warned of at the start, and doctor goes on saying so.
  const quiet = { ...log, warn: () => {} };
  return repeat({ name: "renewing the server's certificate", everyMs, log, signal }, async () => {
    const next = await loadIdentity(setup, clock(), quiet);
    if (next.cert === identity.cert || signal.aborted) return;
    if (next.ca !== identity.ca) throw new Error("a new server.tls.ca_file needs a restart");
    Object.assign(identity, next);
    await present();
  });
}
