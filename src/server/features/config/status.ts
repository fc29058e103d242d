import type { ConfigStatus } from "../../../contract/config.ts";
import type { Registry } from "../envoys/mod.ts";
import type { SecretSupply } from "../secrets/mod.ts";
import type { Configuration } from "./configuration.ts";
import type { Distribution } from "./distribution.ts";
import { hasRun } from "./edition.ts";
import type { Freeze } from "./freeze.ts";
import type { LoadHealth } from "./load_health.ts";
import type { Orphans } from "./orphans.ts";
import type { Rollouts } from "./rollout/rollouts.ts";

interface Parts {
  envoys: Registry;
  supply: SecretSupply;
  configuration: Configuration;
  health: LoadHealth;
  distribution: Distribution;
  rollouts: Rollouts;
  freeze: Freeze;
  orphans: Orphans;
}

export function statusOf(parts: Parts): ConfigStatus {
  const { envoys, supply, configuration, distribution, rollouts, freeze, orphans } = parts;
  const [{ version }, { lastError, lastLoadAt }] = [configuration, parts.health];
  const fleet = envoys.active().map((envoy) => ({
    envoy,
    parcel: distribution.latest?.parcelFor(envoy),
  }));
  return {
    healthy: lastError === "",
    version: version?.version ?? 0,
    last_error: lastError,
    last_reload_at: lastLoadAt,
    snapshot: version?.snapshot ?? "",
    freeze_until: freeze.until,
    digest: version?.digest ?? "",
    files: version?.manifest.length ?? 0,
    orphans: orphans.count(),
    rollout: rollouts.state,
    secrets_problem: supply.problem,
    envoys: {
      total: fleet.length,
      ahead: distribution.ahead().length,
      matched: fleet.filter(({ parcel }) => parcel?.policy.matched).length,
      current: fleet.filter(({ envoy, parcel }) => parcel && hasRun(envoy, parcel)).length,
    },
  };
}
