import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { api } from "../../../contract/api.ts";
import { LICENSE_STAGES, type LicenseStatus } from "../../../contract/license.ts";
import type { Clock } from "../../../lib/clock.ts";
import { sha256 } from "../../../lib/digest.ts";
import { MusterError } from "../../../lib/errors.ts";
import type { Feature } from "../../platform/feature.ts";
import { handle } from "../../platform/http/handler.ts";
import type { Metrics } from "../../platform/metrics.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import type { Registry } from "../envoys/mod.ts";
import { readLicenses } from "./folder.ts";
import { licensePages } from "./pages/mod.tsx";
import { barOf, forOthers, judgeLicense, RENEW, standingOf } from "./standing.ts";

interface Deps {
  root: string;
  envoys: Registry;
  settings: Pick<Settings, "paths" | "license">;
  /** How many envoys the spanner's other bolts last said that they have. */
  elsewhere(): number;
  metrics: Metrics;
  clock: Clock;
}

export interface License {
  /** Throws a 403 if no host may enrol. One that `replaces` another is let in at the cap. */
  requireRoom(host: { replaces: boolean }): void;
}

/** The licence. Its folder is read whenever it is asked after, so a new file counts at once. */
export function createLicense(deps: Deps): Feature & License {
  const { root, envoys, settings, elsewhere, metrics, clock } = deps;
  const { license_dir } = settings.paths;
  const machine = machineFingerprint();
  const status = (): LicenseStatus =>
    standingOf(readLicenses(resolve(root, license_dir), machine), {
      active: envoys.active().length + (settings.license.mode === "aggregate" ? elsewhere() : 0),
      machine,
      now: clock(),
    });
  metrics.gauge("svc_license_stage", "0 valid, 1 expiring, 2 at the cap, 3 expired", {
    read: () => status().stage,
  });
  return {
    requireRoom({ replaces }): void {
      // With no licence there is no need to count the fleet for each host that joins it.
      if (!existsSync(resolve(root, license_dir))) return;
      const standing = status();
      const bar = barOf(standing);
      if (!bar || (replaces && standing.stage === LICENSE_STAGES.atCap)) return;
      throw new MusterError("forbidden", `no host can enrol, because ${bar}`, { hint: RENEW });
    },
    pages: licensePages,
    routes: [
      handle(
        api.getLicense,
        ({ caller }) => caller.role === "admin" ? status() : forOthers(status()),
      ),
    ],
    checks: [{ name: "license", scope: "server", run: () => judgeLicense(status()) }],
    keeps: [{ path: license_dir, setting: "paths.license_dir", own: true }],
  };
}

/** A hash, since the machine's id is not for showing. The hostname serves where there is none. */
function machineFingerprint(): string {
  const id = ["/etc/machine-id", "/var/lib/dbus/machine-id"].filter((path) => existsSync(path))
    .map((path) => Deno.readTextFileSync(path).trim()).find(Boolean);
  return sha256(`muster.machine.v1 ${id ?? Deno.hostname()}`);
}
