import type { Sample } from "../../../../contract/overview.ts";
import { DAY, MINUTE, SECOND } from "../../../../lib/duration.ts";
import { convergence, type Html, number, percent, t, Time } from "../../../console/mod.ts";

const [WIDTH, HEIGHT] = [1000, 100];
/** The scale starts at the highest of these that leaves room, so that a few failures in many show. */
const FLOORS = [98, 96, 90, 80, 50, 0];

/** The share of hosts that are converged, over time. It breaks off where the server was down. */
export function ConvergenceChart(
  { samples, step_seconds }: { samples: Sample[]; step_seconds: number },
): Html {
  const share = ({ converged, total }: Sample): number => total ? 100 * converged / total : 0;
  const lowest = Math.min(...samples.map(share));
  const oneHostLess = 100 - 100 / samples.at(-1)!.total;
  const floor = FLOORS.find((own) => own < Math.min(lowest, oneHostLess)) ?? 0;
  // Whole minutes, so that a live page is not sent anew merely because time has passed.
  const minute = ({ recorded_at }: Sample): number =>
    Math.ceil(Date.parse(recorded_at) / MINUTE) * MINUTE;
  const end = minute(samples.at(-1)!);
  const start = Math.min(minute(samples[0]!), end - MINUTE);
  const points = samples.map((sample) => ({
    sample,
    at: minute(sample),
    x: Math.round(WIDTH * (minute(sample) - start) / (end - start)),
    y: (HEIGHT * (100 - share(sample)) / (100 - floor)).toFixed(1),
  }));
  // The very first moments have one point, which is drawn across the width.
  if (points[0]!.x > 0) points.unshift({ ...points[0]!, x: 0, at: start });

  const stretches: typeof points[] = [];
  for (const [index, point] of points.entries()) {
    const gap = point.at - (points[index - 1]?.at ?? -Infinity) > 3 * step_seconds * SECOND;
    if (gap) stretches.push([]);
    stretches.at(-1)!.push(point);
  }
  const line = (own: typeof points): string => `M${own.map(({ x, y }) => `${x} ${y}`).join("L")}h0`;
  const area = (own: typeof points): string => `${line(own)}V${HEIGHT}H${own[0]!.x}Z`;
  const label = t("The share of hosts that are converged. Its lowest was {share}.", {
    share: percent(lowest, 100),
  });
  const as = end - start > 1.1 * DAY ? "day" : "clock";

  return (
    <figure class="chart good">
      <div class="scale">
        {[100, (100 + floor) / 2, floor].map((own) => <span>{percent(own, 100)}</span>)}
      </div>
      <svg
        viewBox={`0 0 ${WIDTH} ${HEIGHT}`}
        preserveAspectRatio="none"
        role="img"
        aria-label={label}
      >
        <path class="grid" d={[0, HEIGHT / 2, HEIGHT].map((y) => `M0 ${y}H${WIDTH}`).join("")} />
        <path class="area" d={stretches.map(area).join("")} />
        <path class="line" d={stretches.map(line).join("")} />
        {points.map(({ x, at, sample }, index) => {
          const from = ((points[index - 1]?.x ?? x) + x) / 2;
          const to = ((points[index + 1]?.x ?? x) + x) / 2;
          return (
            <rect x={from} width={to - from} height={HEIGHT} data-at={at} data-tip={tip(sample)} />
          );
        })}
      </svg>
      <div class="times">
        {[start, ...end - start > MINUTE ? [(start + end) / 2] : []].map((at) => (
          <Time at={new Date(at).toISOString()} as={as} />
        ))}
        <span>{t("now")}</span>
      </div>
    </figure>
  );
}

function tip({ converged, degraded, failed, no_data, offline }: Sample): string {
  const counts = [["converged", converged], ["degraded", degraded], ["failed", failed], [
    "no data",
    no_data,
  ], ["offline", offline]] as const;
  return counts.filter(([, amount]) => amount > 0)
    .map(([status, amount]) => `${convergence(status).label}: ${number(amount)}`).join("\n");
}
