import type { Drift, Pause } from "../../../contract/envoys.ts";
import type { RunReport } from "../../../contract/runs.ts";

/** What changes about an envoy through {@link Registry.update}, and is stored with it. */
export interface EnvoyState {
  ip: string;
  agentVersion: string;
  revokedAt: number | null;
  /** The bolt that it went to. `revokedAt` is then when, since it is as gone from here. */
  movedTo: string | null;
  tags: string[];
  maintenanceUntil: number | null;
  /** Raised to make the envoy converge. */
  updateSerial: number;
  pause: Pause | null;
  /** Why the envoy is not enforcing the policy that it was sent. */
  policyProblem: string;
  /** Set once a clone has been seen. From then on only the host that has this claim is let in. */
  holderClaim: string | null;
  clone: { at: number; ip: string } | null;
  lastRun:
    | { status: RunReport["status"]; drift: Drift; policyHash: string; inputsHash?: string }
    | null;
}

/** An enrolled host. All of them are held in memory, so that a check-in needs no SQL. */
export interface Envoy extends Readonly<EnvoyState> {
  readonly id: string;
  readonly hostname: string;
  /** Pinned at enrolment: its certificate's key, which also signs its messages. */
  readonly publicKey: string;
  readonly enrolledAt: number;
  /** Moves when {@link Registry.renew} commits. */
  readonly certificateExpiresAt: number;

  /** These two move with check-ins, and are written in batches. */
  lastSeen: number | null;
  lastRunAt: number | null;

  /** The rest is not stored. */
  connected: boolean;
  /** The time between its last two check-ins on one stream. */
  cycleMs: number;
  /** Why its last stream was refused, until one is accepted. */
  linkProblem: string;
  /** How far ahead its clock was, if that is why. */
  refusedOffsetMs: number;
}

/** The state of a new envoy. It also fills in what an older version did not store. */
export const INITIAL_STATE: EnvoyState = {
  ip: "",
  agentVersion: "",
  revokedAt: null,
  movedTo: null,
  tags: [],
  maintenanceUntil: null,
  updateSerial: 0,
  pause: null,
  policyProblem: "",
  holderClaim: null,
  clone: null,
  lastRun: null,
};
