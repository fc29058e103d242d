import type { Metrics } from "../../platform/metrics.ts";
import { type Fault, FAULTS } from "./disbelief.ts";

/** The metrics of the agent protocol. */
export class Meters {
  readonly checkIns: Record<"ok" | "shed" | "stream_shed", number>;
  readonly results: Record<"ok" | "shed" | "error", number>;
  readonly faults: Record<Fault, number>;
  proxied = 0;
  readonly noteCheckIn: (ms: number) => void;
  readonly noteCommit: (ms: number) => void;

  constructor(metrics: Metrics, signatureMode: string) {
    this.checkIns = metrics.counter(
      "svc_checkins_total",
      "Check-ins that were answered or shed, and streams refused at checkin.max_connections",
      { label: "status", values: ["ok", "shed", "stream_shed"] },
    );
    this.results = metrics.counter(
      "svc_reportresults_total",
      "Batches of results that were committed, shed, or could not be stored",
      { label: "status", values: ["ok", "shed", "error"] },
    );
    this.faults = metrics.counter(
      "svc_sig_verify_failed_total",
      "Messages and streams that were not believed",
      { label: "reason", values: FAULTS },
    );
    metrics.total(
      "svc_checkin_proxy_detected_total",
      "Streams opened with an envoy's valid signature under a certificate that is not its own",
      { read: () => this.proxied },
    );
    metrics.gauge("svc_checkin_signature_mode", "1 for the checkin.stream_signature in force", {
      label: "mode",
      read: () => ({ all: 0, "handshake-only": 0, [signatureMode]: 1 }),
    });
    this.noteCheckIn = metrics.durations(
      "svc_checkin_duration_seconds",
      "How long a check-in takes to verify and answer",
    );
    this.noteCommit = metrics.durations(
      "svc_reportresults_duration_seconds",
      "How long a batch of results takes from its arrival to its commit",
    );
  }
}
