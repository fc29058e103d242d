import { CONVERGENCE } from "../../../../contract/envoys.ts";
import type { FleetSummary } from "../../../../contract/overview.ts";
import { convergence, hostPath, type Html, t } from "../../../console/mod.ts";

/** Up to this many, there is room for their names. */
const MOST_NAMED = 20;
const WIDTH_TO_HEIGHT = 2.6;
/** A cell, less a rounded square. */
const GAP =
  "M-1-1h12v12H-1zM2.2.8h5.6q1.4 0 1.4 1.4v5.6q0 1.4-1.4 1.4H2.2Q.8 9.2.8 7.8V2.2Q.8.8 2.2.8z";

/**
 * Every host as a square, in order of name. Neighbours with one status are one bar, which a pattern
 * cuts into squares, so thousands cost a browser little. heat_map.js finds the one that is meant.
 */
export function HeatMap({ hosts }: Pick<FleetSummary, "hosts">): Html {
  if (hosts.length <= MOST_NAMED) {
    return (
      <div class="tiles">
        {hosts.map(({ hostname, status }) => (
          <a class={convergence(status).tone} href={hostPath(hostname)} title={hostname}>
            <b class="clip">{hostname}</b>
            <span>{convergence(status).label}</span>
          </a>
        ))}
      </div>
    );
  }
  const columns = Math.max(16, Math.ceil(Math.sqrt(hosts.length * WIDTH_TO_HEIGHT)));
  const height = Math.ceil(hosts.length / columns) * 10;
  const statuses = hosts.map(({ status }) => CONVERGENCE.indexOf(status)).join("");
  const bars = CONVERGENCE.map(() => "");
  for (let start = 0; start < hosts.length; start += columns) {
    for (const { 0: alike, index } of statuses.slice(start, start + columns).matchAll(/(.)\1*/g)) {
      bars[Number(alike[0])] += `M${index * 10} ${start / columns * 10}h${alike.length * 10}v10H${
        index * 10
      }z`;
    }
  }
  return (
    <svg
      class="heat"
      viewBox={`0 0 ${columns * 10} ${height}`}
      role="application"
      tabindex={0}
      aria-label={t("All hosts by status. The arrow keys choose one, and Enter opens it.")}
      data-hosts={hosts.map(({ hostname }) => hostname).join(" ")}
      data-statuses={statuses}
    >
      {CONVERGENCE.map((status, kind) => (
        <path
          class={convergence(status).tone}
          data-label={convergence(status).label}
          d={bars[kind]}
        />
      ))}
      <pattern id="gaps" width="10" height="10" patternUnits="userSpaceOnUse">
        <path d={GAP} />
      </pattern>
      <path fill="url(#gaps)" d={`M-1 -1H${columns * 10 + 1}V${height + 1}H-1z`} />
      <rect data-keep width="10" height="10" rx="2" visibility="hidden" />
    </svg>
  );
}
