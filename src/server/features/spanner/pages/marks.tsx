import type { BoltStatus, Counts, Freshness, OwnedEnvoy } from "../../../../contract/spanner.ts";
import {
  Banner,
  type Child,
  Chips,
  type Column,
  convergence,
  Host,
  type Html,
  Meter,
  path,
  relative,
  type State,
  Status,
  t,
  Time,
} from "../../../console/mod.ts";

export function boltPath(id: string): string {
  return path`/spanner/bolts/${id}`;
}

export function stateOf({ self, stale }: BoltStatus): State {
  if (stale) return { label: t("Stale"), tone: "bad" };
  return { label: self ? t("This bolt") : t("Reachable"), tone: "good" };
}

export function staleText({ bolt_id: bolt, as_of }: Freshness): string {
  return as_of
    ? t("The bolt {bolt} is stale, and was last heard {when}", { bolt, when: relative(as_of) })
    : t("The bolt {bolt} has never been heard", { bolt });
}

export function StaleBanners({ bolts }: { bolts: Freshness[] }): Html {
  return (
    <>
      {bolts.filter(({ stale }) => stale).map((bolt) => (
        <Banner tone="bad">
          <b>{staleText(bolt)}:</b> {bolt.last_error}
        </Banner>
      ))}
    </>
  );
}

export function HostsMeter(counts: Counts): Html {
  return (
    <Meter
      label={t("Convergence")}
      total={counts.envoy_count}
      parts={[
        { tone: "good", size: counts.converged },
        { tone: "warn", size: counts.relapsed + counts.diverged + counts.degraded },
        { tone: "bad", size: counts.failed },
        { tone: "info", size: counts.no_data },
        { tone: "idle", size: counts.offline },
      ]}
    />
  );
}

/** A host's own page is on the console of the bolt that has it, so only ours are links. */
export function hostColumns(bolts: BoltStatus[]): Column<OwnedEnvoy>[] {
  const name = ({ hostname, bolt_id }: OwnedEnvoy): Child => {
    const bolt = bolts.find((own) => own.bolt_id === bolt_id);
    if (bolt?.self) return <Host name={hostname} />;
    return <span class="name">{hostname}</span>;
  };
  const state = ({ moving, status }: OwnedEnvoy): State =>
    moving ? { label: t("Moving"), tone: "info", busy: true } : convergence(status);
  return [
    { head: t("Host"), cell: name },
    { head: t("Status"), cell: (envoy) => <Status {...state(envoy)} /> },
    { head: t("Last seen"), class: "wide", cell: ({ lastSeen }) => <Time at={lastSeen} /> },
    { head: t("Tags"), class: "wide fill", cell: ({ tags }) => <Chips names={tags} most={4} /> },
  ];
}
