/** Small things that stand in a line of text. */
import { raw } from "hono/html";
import type { Child } from "hono/jsx";
import type { Convergence } from "../../../contract/envoys.ts";
import { hostPath } from "../links.ts";
import type { Html, Tone } from "../page.ts";
import { relative, t } from "../words.ts";

const shapes = new Map<string, string>();

/** `svg` is a Lucide icon's file, imported as text. */
export function Icon({ svg }: { svg: string }): Html {
  if (!shapes.has(svg)) {
    shapes.set(svg, /<svg[^>]*>(.*)<\/svg>/s.exec(svg)![1]!.replace(/\n */g, " "));
  }
  return <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">{raw(shapes.get(svg))}</svg>;
}

export function Badge({ tone = "idle", children }: { tone?: Tone; children: Child }): Html {
  return <span class={`badge ${tone}`}>{children}</span>;
}

/** A state, as a word and a colour. */
export interface State {
  label: string;
  tone: Tone;
  /** It is under way. */
  busy?: boolean;
}

export function Status({ label, tone, busy }: State): Html {
  return (
    <span class="status">
      <i class={`dot ${tone}${busy ? " pulse" : ""}`} />
      {label}
    </span>
  );
}

export function StateBadge(state: State): Html {
  return (
    <Badge tone={state.tone}>
      <Status {...state} />
    </Badge>
  );
}

export function convergence(status: Convergence): State {
  const states: Record<Convergence, () => State> = {
    converged: () => ({ label: t("Converged"), tone: "good" }),
    degraded: () => ({ label: t("Degraded"), tone: "warn" }),
    failed: () => ({ label: t("Failed"), tone: "bad" }),
    "no data": () => ({ label: t("No data"), tone: "info" }),
    offline: () => ({ label: t("Offline"), tone: "idle" }),
  };
  return states[status]();
}

/** How long ago, or with `as` the time itself, which the browser puts in its own zone. */
export function Time(
  { at, as }: { at: string | null | undefined; as?: "full" | "clock" | "day" },
): Html {
  if (!at) return <span class="muted">{t("never")}</span>;
  const utc = `${at.slice(0, 16).replace("T", " ")} UTC`;
  return <time datetime={at} data-as={as}>{as ? utc : relative(at)}</time>;
}

export function Host({ name, tab }: { name: string; tab?: string }): Html {
  return <a class="name" href={hostPath(name, tab)}>{name}</a>;
}

/** Names such as tags, each a link if `href` is given. */
export function Chips(
  { names, href, most = Infinity }: {
    names: readonly string[];
    href?(name: string): string;
    most?: number;
  },
): Html {
  if (names.length === 0) return <None />;
  return (
    <span class="chips">
      {names.slice(0, most).map((name) =>
        href ? <a class="chip" href={href(name)}>{name}</a> : <span class="chip">{name}</span>
      )}
      {names.length > most && <span class="muted">+{names.length - most}</span>}
    </span>
  );
}

export function None(): Html {
  return <span class="muted">–</span>;
}

/** A bar of parts in proportion. It is SVG because the content security policy allows no styles. */
export function Meter(
  { label, parts, total }: { label: string; parts: { tone: Tone; size: number }[]; total: number },
): Html {
  let start = 0;
  return (
    <svg
      class="meter"
      role="img"
      aria-label={label}
      viewBox={`0 0 ${total || 1} 1`}
      preserveAspectRatio="none"
    >
      {parts.map(({ tone, size }) => (
        <rect class={tone} x={(start += size) - size} width={size} height="1" />
      ))}
    </svg>
  );
}
