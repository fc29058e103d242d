/** The blocks that a page is made of. */
import type { Child } from "hono/jsx";
import info from "lucide-static/icons/info.svg" with { type: "text" };
import check from "lucide-static/icons/circle-check.svg" with { type: "text" };
import alert from "lucide-static/icons/triangle-alert.svg" with { type: "text" };
import type { Html, Link, Tone } from "../page.ts";
import { Icon } from "./marks.tsx";

interface CardProps {
  title?: Child;
  /** At the other end of the title's line. */
  aside?: Child;
  /** Lets a table or a list reach the card's edges. */
  flush?: boolean;
  children?: Child;
}

export function Card({ title, aside, flush, children }: CardProps): Html {
  return (
    <section class="card">
      {title && (
        <header>
          <h2>{title}</h2>
          {aside && <div class="row">{aside}</div>}
        </header>
      )}
      <div class={flush ? "flush" : "padded"}>{children}</div>
    </section>
  );
}

interface EmptyProps {
  icon?: string;
  title: string;
  /** Why there is nothing, and what to do about it. */
  text?: string;
  children?: Child;
}

export function Empty({ icon, title, text, children }: EmptyProps): Html {
  return (
    <div class="empty">
      {icon && (
        <span class="emblem">
          <Icon svg={icon} />
        </span>
      )}
      <p>
        <b>{title}</b>
      </p>
      {text && <p class="muted">{text}</p>}
      {children}
    </div>
  );
}

export function Banner(
  { tone, action, children }: { tone: Tone; action?: Child; children: Child },
): Html {
  return (
    <div class={`banner ${tone}`}>
      <Icon svg={tone === "good" ? check : tone === "bad" || tone === "warn" ? alert : info} />
      <div>{children}</div>
      {action}
    </div>
  );
}

/** Labels and their values. A fact whose value is false, null or empty is left out. */
export function Facts({ facts, across }: { facts: [string, Child][]; across?: boolean }): Html {
  return (
    <dl class={across ? "facts across" : "facts"}>
      {facts.filter(([, value]) => value || value === 0).map(([label, value]) => (
        <div>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

/** Links of which one is chosen. */
export function Segments({ label, links }: { label: string; links: Link[] }): Html {
  return (
    <nav class="segments" aria-label={label}>
      {links.map(({ label, href, current }) => (
        <a href={href} aria-current={current ? "true" : undefined}>{label}</a>
      ))}
    </nav>
  );
}

/** A line that opens. The `id` keeps it open through live updates, and can be linked to. */
export function Fold(
  { id, summary, open, children }: { id: string; summary: Child; open?: boolean; children?: Child },
): Html {
  return (
    <details class="fold" id={id} open={open}>
      <summary>{summary}</summary>
      <div>{children}</div>
    </details>
  );
}
