/** How one event, or many together, read to a person. */
import type { Notification } from "../../../contract/notifications.ts";
import { formatDuration } from "../../../lib/duration.ts";
import { count } from "../../../lib/text.ts";

export interface Message {
  /** One line. */
  title: string;
  text: string;
  /** The worst among its events. */
  severity: Notification["severity"];
  url: string;
}

const SEVERITIES = ["critical", "error", "warning", "info"] as const;

/** `mostLines` bounds the events that are listed of each type and state. */
export function messageOf(events: Notification[], mostLines = 20): Message {
  const first = events[0]!;
  const severity = SEVERITIES.find((own) => events.some(({ severity }) => severity === own))!;
  if (events.length === 1) {
    const title = first.state === "cleared" ? `Cleared: ${first.summary}` : first.summary;
    return { title, text: factsOf(first).join("\n"), severity, url: first.url };
  }
  const groups = [...Map.groupBy(events, kindOf)];
  const headings = groups.map(([kind, own]) => count(own.length, `× ${kind}`, `× ${kind}`));
  const sections = groups.map(([, own], at) => {
    const lines = own.slice(0, mostLines)
      .map(({ time, summary }) => `  ${time.slice(0, 19).replace("T", " ")}  ${summary}`);
    const rest = own.length - lines.length;
    const more = rest > 0 ? [`  and ${count(rest, "more", "more")}`] : [];
    return [headings[at], ...lines, ...more].join("\n");
  });
  return {
    title: groups.length > 2 ? count(events.length, "event") : headings.join(", "),
    text: [...sections, "Times are UTC."].join("\n\n"),
    severity,
    url: new URL("/", first.url).href,
  };
}

/** A message with its link, for where there is only text. */
export function withLink({ text, url }: Message): string {
  return `${text}\n\n${url}`;
}

/** A joiner that cannot be seen goes after each `@` and `<`, so that no chat reads a mention. */
export function withoutMentions(text: string): string {
  return text.replace(/[@<]/g, "$&\u2060");
}

export function escapeMarkup(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

function kindOf({ type, state }: Notification): string {
  return state === "cleared" ? `${type} cleared` : type;
}

function factsOf(event: Notification): string[] {
  const { state, time, envoy, condition, details } = event;
  // The details of a cleared condition are those that it was raised with, and no longer hold.
  const own = state === "cleared"
    ? { lasted: formatDuration(Date.parse(time) - Date.parse(condition?.since ?? time)) }
    : details;
  return Object.entries({ event: kindOf(event), host: envoy?.hostname ?? "", time, ...own })
    .filter(([, value]) => String(value) !== "")
    .map(([key, value]) => {
      const label = key.charAt(0).toUpperCase() + key.slice(1).replaceAll("_", " ");
      const lines = Array.isArray(value) ? ["", ...value] : ` ${value}`.split("\n");
      return `${label}:${lines.join("\n  ")}`;
    });
}
