import { type Clock, timestamp } from "../../../lib/clock.ts";
import { describeError } from "../../../lib/errors.ts";
import type { Log } from "../../../lib/log.ts";
import type { Database, Tx } from "../../platform/database/database.ts";
import type { Events, Notice } from "../../platform/events.ts";

interface Deps {
  db: Database;
  events: Events;
  clock: Clock;
  log: Log;
}

const FAILURE = { type: "config.reload.failure", key: "live" } as const;

/** How the last load of a tree went, and telling people when one goes wrong. */
export class LoadHealth {
  lastError = "";
  lastLoadAt: string;

  constructor(private readonly deps: Deps) {
    this.lastLoadAt = timestamp(deps.clock());
  }

  loaded(tx: Tx, now: number): void {
    this.deps.events.clear(tx, { ...FAILURE, summary: "The configuration loads again" });
    tx.afterCommit(() => [this.lastError, this.lastLoadAt] = ["", timestamp(now)]);
  }

  /** `live/` could not be read or written. That stands until a tree has {@link loaded}. */
  failed(error: unknown): void {
    this.lastError = describeError(error);
    this.lastLoadAt = timestamp(this.deps.clock());
    this.deps.log.error("live/ is not in use; the last good configuration is served", { error });
    const summary = "The configuration could not be loaded, and the last good one is served";
    const details = { error: this.lastError };
    this.#tell((tx) => this.deps.events.raise(tx, { ...FAILURE, summary, details }));
  }

  /** For a publish that failed or was rolled back, which leaves the server healthy. */
  setback(summary: string, details: Notice["details"], tx?: Tx): void {
    const emit = (own: Tx): void =>
      this.deps.events.emit(own, { type: FAILURE.type, summary, details });
    if (tx) emit(tx);
    else this.#tell(emit);
  }

  /** What failed may be the disk, and a second failure must not hide the first. */
  #tell(raise: (tx: Tx) => void): void {
    try {
      this.deps.db.write(raise);
    } catch (error) {
      this.deps.log.error("nobody could be told of that failure", { error });
    }
  }
}
