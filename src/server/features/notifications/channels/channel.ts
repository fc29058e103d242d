/** What every kind of target is to the outbox. */
import type { Convergence } from "../../../../contract/envoys.ts";
import type { Notification } from "../../../../contract/notifications.ts";
import type { Clock } from "../../../../lib/clock.ts";
import type { CaseSystem } from "../cases.ts";

export interface Channel {
  /** The most events in one `send`. People get a `summary`: one event, or any number as one. */
  batch: number | "summary";
  /** It has no use for an event that is about no host. */
  hostsOnly?: boolean;
  /** Returns once the target has accepted them all. */
  send(events: Notification[], signal: AbortSignal): Promise<void>;
  /** In place of `send`, where a test would leave something behind. */
  test?(event: Notification, signal: AbortSignal): Promise<void>;
}

/** A failure with advice on retrying. Any other error is retried after a backoff. */
export class Undelivered extends Error {
  constructor(message: string, readonly how: { final?: boolean; retryAfterMs?: number } = {}) {
    super(message);
  }
}

export interface Posting {
  /** Text is sent as it is, and anything else as JSON. */
  body: unknown;
  headers?: Record<string, string | undefined>;
  signal: AbortSignal;
}

export interface HostFacts {
  hostname: string;
  ip: string;
  status: Convergence | "revoked";
  os?: string;
  osVersion?: string;
  cpuCount?: number;
  memoryBytes?: number;
}

/** What an integration has to work with. */
export interface Kit {
  /** Gives the JSON that a success came with, if any, and throws for anything else. */
  post(url: string, posting: Posting): Promise<unknown>;
  cases(system: CaseSystem): Channel;
  describeHost(envoyId: string): HostFacts;
  clock: Clock;
}

export interface Connected {
  address: string;
  channel: Channel;
}

/** For log stores. An event is a few KiB at most, so this stays well under their limits. */
export const LOG_BATCH = 100;
