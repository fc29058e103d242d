/** From what a feature said to what leaves the server: bounded, and free of control characters. */
import type { Notification } from "../../../contract/notifications.ts";
import { timestamp } from "../../../lib/clock.ts";
import { sha256 } from "../../../lib/digest.ts";
import { clip, oneLine, printable } from "../../../lib/text.ts";
import type { Happening, Notice } from "../../platform/events.ts";

const MOST = { summary: 300, text: 2000, item: 300, items: 20, details: 20 };

const ABOUT: Record<Notice["type"], [severity: Notification["severity"], page: string]> = {
  "envoy.enrolled": ["info", "/"],
  "envoy.stale": ["warning", "/"],
  "run.success": ["info", "/"],
  "run.failure": ["error", "/"],
  "drift.detected": ["warning", "/"],
  "convergence.drift": ["warning", "/compliance"],
  "convergence.threshold": ["critical", "/"],
  "compliance.evidence": ["info", "/compliance"],
  "secret.rotated": ["info", "/secrets"],
  "config.reload.failure": ["error", "/config"],
  "security.rootkit": ["critical", "/"],
  "security.malware": ["critical", "/"],
  "security.integrity": ["error", "/"],
  "security.cve_critical": ["critical", "/"],
  "security.hardening_drop": ["warning", "/"],
};

export function notificationOf(happening: Happening, consoleUrl: string): Notification {
  const { type, state, at, summary, envoy, details = {} } = happening;
  const [severity, page] = ABOUT[type];
  return {
    id: crypto.randomUUID(),
    type,
    state,
    severity: state === "cleared" ? "info" : severity,
    time: timestamp(at),
    summary: oneLine(summary, MOST.summary),
    url: consoleUrl + (envoy ? `/envoys/${envoy.hostname}` : page),
    envoy,
    condition: happening.state === "occurred" ? undefined : {
      id: sha256(`${type} ${happening.key} ${happening.since}`).slice(0, 32),
      since: timestamp(happening.since),
    },
    details: Object.fromEntries(
      // Elasticsearch refuses an empty text in a field where it has seen a date.
      Object.entries(details).filter(([, value]) => value !== "").slice(0, MOST.details)
        .map(([key, value]) => [key, bounded(value)]),
    ),
  };
}

function bounded(value: NonNullable<Notice["details"]>[string]): Notification["details"][string] {
  if (typeof value === "string") return printable(clip(value, MOST.text).toWellFormed());
  if (typeof value !== "object") return value;
  const rest = value.length - MOST.items;
  const items = value.slice(0, MOST.items).map((item) => oneLine(item, MOST.item));
  return rest > 0 ? [...items, `and ${rest} more`] : items;
}
