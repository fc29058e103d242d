/** Figures at a glance, and one figure day by day. */
import { DAY } from "../../../lib/duration.ts";
import { withQuery } from "../links.ts";
import type { Html, Tone, Visit } from "../page.ts";
import { number, t } from "../words.ts";
import { Card, Segments } from "./layout.tsx";
import { type State, Status } from "./marks.tsx";

/** A tile for each count. One with an `href` is a link. */
export function Tallies(
  { parts }: { parts: (State & { size: number; href?: string; current?: boolean })[] },
): Html {
  return (
    <div class="tallies">
      {parts.map(({ size, href, current, ...state }) => {
        const content = [<Status {...state} />, <b>{number(size)}</b>];
        return href
          ? <a class="card" href={href} aria-current={current ? "true" : undefined}>{content}</a>
          : <div class="card">{content}</div>;
      })}
    </div>
  );
}

const PERIODS = [30, 90, 365];
const [WIDTH, HEIGHT] = [1000, 100];

/** The days that the address asks a {@link TrendCard} to show. */
export function trendDays(visit: Visit): number {
  return PERIODS.find((days) => String(days) === visit.query("days")) ?? 90;
}

interface TrendProps {
  visit: Visit;
  title: string;
  tone: Tone;
  /** From 0 to 100, oldest first. */
  points: { date: string; value: number }[];
  format(value: number): string;
}

/** The line breaks off at days that have no figure. */
export function TrendCard({ visit, title, tone, points, format }: TrendProps): Html | null {
  const [first, last] = [points[0], points.at(-1)];
  if (!first || !last) return null;
  const top = [10, 20, 50].find((own) => points.every(({ value }) => value < own)) ?? 100;
  const dayOf = (date: string): number => (Date.parse(date) - Date.parse(first.date)) / DAY;
  const step = WIDTH / (dayOf(last.date) + 1);
  const x = (date: string): string => (dayOf(date) * step).toFixed(1);
  const stretches: { from: string; line: string }[] = [];
  for (const [at, { date, value }] of points.entries()) {
    const joined = at > 0 && dayOf(date) - dayOf(points[at - 1]!.date) === 1;
    if (!joined) stretches.push({ from: x(date), line: "" });
    const y = (HEIGHT * (1 - value / top)).toFixed(1);
    stretches.at(-1)!.line += `${joined ? "L" : "M"}${x(date)} ${y}h${step.toFixed(1)}`;
  }
  const links = PERIODS.map((days) => ({
    label: t("{n} days", { n: days }),
    href: withQuery(visit.url, { days }),
    current: days === trendDays(visit),
  }));
  return (
    <Card title={title} aside={<Segments label={t("Period")} links={links} />}>
      <figure class={`chart ${tone}`}>
        <div class="scale">{[top, top / 2, 0].map((own) => <span>{format(own)}</span>)}</div>
        <svg
          viewBox={`0 0 ${WIDTH} ${HEIGHT}`}
          preserveAspectRatio="none"
          role="img"
          aria-label={`${title}: ${format(last.value)}`}
        >
          <path class="grid" d={[0, HEIGHT / 2, HEIGHT].map((y) => `M0 ${y}H${WIDTH}`).join("")} />
          <path
            class="area"
            d={stretches.map(({ from, line }) => `${line}V${HEIGHT}H${from}Z`).join("")}
          />
          <path class="line" d={stretches.map(({ line }) => line).join("")} />
          {points.map(({ date, value }) => (
            <rect
              x={x(date)}
              width={step.toFixed(1)}
              height={HEIGHT}
            >
              <title>{`${date}: ${format(value)}`}</title>
            </rect>
          ))}
        </svg>
        <div class="times">
          <span>{first.date}</span>
          <span>{t("now")}: {format(last.value)}</span>
        </div>
      </figure>
    </Card>
  );
}
