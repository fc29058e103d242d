import type { EnvoyView } from "../../../../contract/envoys.ts";
import { Badge, convergence, type Html, type State, t, Time } from "../../../console/mod.ts";

export function stateOf({ revoked, status }: EnvoyView): State {
  return revoked ? { label: t("Revoked"), tone: "idle" } : convergence(status);
}

/** What holds of an envoy beside its status. */
export function Conditions({ envoy }: { envoy: EnvoyView }): Html {
  return (
    <>
      {envoy.problems.length > 0 && <Badge tone="bad">{t("Problem")}</Badge>}
      {envoy.drift === "relapsed" && <Badge tone="warn">{t("Relapsed")}</Badge>}
      {envoy.drift === "diverged" && <Badge tone="warn">{t("Diverged")}</Badge>}
      {envoy.maintenanceUntil && <Badge tone="info">{t("Maintenance")}</Badge>}
      {envoy.pausedUntil && <Badge tone="info">{t("Paused")}</Badge>}
    </>
  );
}

export function LastSeen({ envoy }: { envoy: EnvoyView }): Html {
  return envoy.connected ? <span>{t("Connected")}</span> : <Time at={envoy.lastSeen} />;
}
