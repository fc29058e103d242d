import { CONVERGENCE } from "../../../../contract/envoys.ts";
import type { FleetSummary } from "../../../../contract/overview.ts";
import { convergence, hostPath, type Html, t } from "../../../console/mod.ts";

/** Up to this many, there is room for their names. */
const MOST_NAMED = 20;
const WIDTH_TO_HEIGHT = 2.6;

/**
 * Every host as a square, in order of name. It is one path for each status, so that a browser draws
 * thousands at once; heat_map.js finds the host under the pointer or the arrow keys.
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
  const squares = CONVERGENCE.map(() => "");
  const statuses = hosts.map(({ status }, at) => {
    const kind = CONVERGENCE.indexOf(status);
    squares[kind] += `M${at % columns * 10 + 2} ${Math.floor(at / columns) * 10 + 2}h6v6h-6z`;
    return kind;
  });
  return (
    <svg
      class="heat"
      viewBox={`0 0 ${columns * 10} ${Math.ceil(hosts.length / columns) * 10}`}
      role="application"
      tabindex={0}
      aria-label={t("All hosts by status. The arrow keys choose one, and Enter opens it.")}
      data-hosts={hosts.map(({ hostname }) => hostname).join(" ")}
      data-statuses={statuses.join("")}
    >
      {CONVERGENCE.map((status, kind) => (
        <path
          class={convergence(status).tone}
          data-label={convergence(status).label}
          d={squares[kind]}
        />
      ))}
      <rect data-keep width="10" height="10" rx="2" visibility="hidden" />
    </svg>
  );
}
