import type { ComplianceDay, FrameworkSummary } from "../../../contract/compliance.ts";
import type { Sample } from "../../../contract/overview.ts";
import { type Clock, dateOf } from "../../../lib/clock.ts";
import { DAY } from "../../../lib/duration.ts";
import type { Database } from "../../platform/database/database.ts";
import { complianceDays, convergenceDays, saveDay } from "./store.ts";

interface Deps {
  db: Database;
  /** The fleet's counts now. */
  sample(): Sample;
  summaries(): Promise<FrameworkSummary[]>;
  clock: Clock;
}

/** One snapshot a day of convergence and of each framework. Today's is always the present state. */
export class History {
  constructor(private readonly deps: Deps) {}

  async record(): Promise<void> {
    const [summaries, sample] = [await this.deps.summaries(), this.deps.sample()];
    this.deps.db.write((tx) => saveDay(tx, sample, summaries));
  }

  convergenceSince(since: number): Sample[] {
    const now = this.deps.sample();
    const dates = { from: dateOf(since), before: now.recorded_at.slice(0, 10) };
    return [...convergenceDays(this.deps.db, dates), now];
  }

  ofFramework({ slug, total, counts }: FrameworkSummary, days: number): ComplianceDay[] {
    const now = this.deps.clock();
    const dates = { from: dateOf(now - (days - 1) * DAY), before: dateOf(now) };
    return [...complianceDays(this.deps.db, slug, dates), { date: dates.before, total, counts }];
  }
}
