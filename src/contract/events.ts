/** What people and other systems can subscribe to. */
export const EVENT_TYPES = [
  "envoy.enrolled",
  "envoy.stale",
  "run.success",
  "run.failure",
  "drift.detected",
  "convergence.drift",
  "convergence.threshold",
  "compliance.evidence",
  "secret.rotated",
  "config.reload.failure",
  "security.rootkit",
  "security.malware",
  "security.integrity",
  "security.cve_critical",
  "security.hardening_drop",
] as const;
export type EventType = typeof EVENT_TYPES[number];
