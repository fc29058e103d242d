import type { Directives } from "../../contract/envoys.ts";
import { timestamp } from "../../lib/clock.ts";
import { formatDuration, HOUR, MINUTE, SECOND } from "../../lib/duration.ts";
import type { StateFolder } from "./folder.ts";

/** How an envoy behaves until a server has told it. */
export const DEFAULT_DIRECTIVES: Directives = {
  checkInMs: SECOND,
  jitterPercent: 20,
  convergeMs: MINUTE,
  answerMs: 30 * SECOND,
  policyMaxAgeMs: 24 * HOUR,
  maintenanceUntil: null,
  retentionMs: 0,
  updateSerial: 0,
};

/** A reason for an envoy to change nothing. */
export interface Hold {
  kind: "paused" | "maintenance" | "expired";
  message: string;
  /** When it lifts by itself. */
  until?: number;
}

interface Knowledge {
  directives: Directives;
  /** When a server last answered. `undefined` while one is answering. */
  lastContact: number | undefined;
  now: number;
}

/** The pause is read from disk each time, so that it holds from the moment that it is written. */
export function holdOf(
  state: StateFolder,
  { directives: { maintenanceUntil, policyMaxAgeMs }, lastContact, now }: Knowledge,
): Hold | undefined {
  const pause = state.pause.read();
  if (pause && pause.until > now) {
    const message = `paused until ${timestamp(pause.until)}: ${pause.reason}`;
    return { kind: "paused", message, until: pause.until };
  }
  if (maintenanceUntil !== null && maintenanceUntil > now) {
    const message = `in maintenance until ${timestamp(maintenanceUntil)}`;
    return { kind: "maintenance", message, until: maintenanceUntil };
  }
  if (policyMaxAgeMs > 0 && lastContact !== undefined && now - lastContact > policyMaxAgeMs) {
    const message = "the cached policy has expired: no server has answered for over " +
      `${formatDuration(policyMaxAgeMs)} (checkin.bundle_max_age)`;
    return { kind: "expired", message };
  }
}
