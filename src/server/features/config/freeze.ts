import { frozenError } from "../../../contract/config.ts";
import { type Clock, timestamp } from "../../../lib/clock.ts";
import { MusterError } from "../../../lib/errors.ts";
import type { Actor } from "../../platform/caller.ts";
import type { Database } from "../../platform/database/database.ts";

/** The hold on publishes. One comes from the API and one from `server.yaml`; the later counts. */
export class Freeze {
  readonly #setting: number;

  constructor(private readonly db: Database, private readonly clock: Clock, setting?: string) {
    this.#setting = setting ? Date.parse(setting) : 0;
  }

  /** When it ends, or `null` if publishes are allowed. */
  get until(): string | null {
    const { freeze_until, lifted_setting } = this.db.get<
      { freeze_until: number; lifted_setting: number }
    >("SELECT freeze_until, lifted_setting FROM config_state")!;
    const end = Math.max(freeze_until, lifted_setting === this.#setting ? 0 : this.#setting);
    return end > this.clock() ? timestamp(end) : null;
  }

  /** Throws a 409 while publishes are frozen. */
  refusePublish(): void {
    const { until } = this;
    if (until) throw frozenError(until);
  }

  set(actor: Actor, end: number): void {
    if (end <= this.clock()) {
      throw new MusterError("invalid", '"freeze_until" must be in the future');
    }
    this.db.write((tx) => {
      tx.run("UPDATE config_state SET freeze_until = ?", end);
      tx.audit(actor, "config.freeze", `until ${timestamp(end)}`, { freeze_until: timestamp(end) });
    });
  }

  /** Ends both. The setting stays lifted for as long as it names the same time. */
  lift(actor: Actor): void {
    const { until } = this;
    if (!until) return;
    this.db.write((tx) => {
      tx.run("UPDATE config_state SET freeze_until = 0, lifted_setting = ?", this.#setting);
      tx.audit(actor, "config.unfreeze", `was frozen until ${until}`, { freeze_until: until });
    });
  }
}
