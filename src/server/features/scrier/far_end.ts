import type { Duplex } from "node:stream";
import type { Ending } from "../../../contract/scrier.ts";
import type { Relay } from "./relay.ts";

/** What a client is joined to when it attaches. */
export type FarEnd = (relay: Relay) => void | Promise<void>;

/** What a far end may do to its session. */
export interface Lifetime {
  /** Aborts when the session ends. */
  signal: AbortSignal;
  end(ending: Ending): void;
}

/** Passes bytes both ways, and ends the session once the client has all that `stream` gave. */
export function joinStreams(stream: Duplex, relay: Relay, { end }: Lifetime, reason: string): void {
  stream.pipe(relay.stream).pipe(stream);
  relay.stream.on("finish", () => end({ reason, failed: false }));
}
