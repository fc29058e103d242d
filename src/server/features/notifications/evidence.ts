import type { Notification } from "../../../contract/notifications.ts";
import { type Clock, dateOf } from "../../../lib/clock.ts";
import { DAY } from "../../../lib/duration.ts";
import { count } from "../../../lib/text.ts";
import type { Database, Tx } from "../../platform/database/database.ts";
import type { Events } from "../../platform/events.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import type { Compliance } from "../compliance/mod.ts";
import type { Attachment } from "./channels/mail.ts";
import { lastDone, markDone } from "./store.ts";

export interface EvidenceDeps {
  db: Database;
  events: Events;
  /** Asked for late, since that feature raises events and so is made after this one. */
  compliance(): Pick<Compliance, "summaries" | "reportPdf">;
  settings: Pick<Settings, "smtp">;
  clock: Clock;
}

export const EVIDENCE = "compliance.evidence";

/** How each framework stands, as an event, and its report as an attachment to the mail. */
export class Evidence {
  /** Kept for a retry: on a large fleet, making them may take longer than one attempt may. */
  #reports: { eventId: string; files: Promise<Attachment[]> } | undefined;

  constructor(private readonly deps: EvidenceDeps) {}

  /** Sends it if a period has begun since it was last sent. A new schedule waits for the next. */
  async sendIfDue(): Promise<void> {
    const { db, settings: { smtp: { evidence: { schedule } } }, clock } = this.deps;
    if (!schedule) return;
    const [last, now] = [lastDone(db, EVIDENCE), clock()];
    const done = (tx: Tx): void => markDone(tx, EVIDENCE, now);
    if (last === undefined) db.write(done);
    else if (last < periodStart(schedule, now)) await this.send(done);
  }

  /** `also` commits with the event. Gives the number of frameworks. */
  async send(also: (tx: Tx) => void): Promise<number> {
    const { db, events, compliance, clock } = this.deps;
    const all = await compliance().summaries();
    const day = dateOf(clock());
    const frameworks = all.map(({ title, total, counts }) =>
      `${title}: ${counts.satisfied} of ${count(total, "control")} satisfied, ` +
      `${counts.not_satisfied} not, ${counts.waived} waived, ${counts.no_evidence} without evidence`
    );
    db.write((tx) => {
      const summary = `Compliance evidence of ${day}, for ${count(all.length, "framework")}`;
      events.emit(tx, { type: EVIDENCE, summary, details: { frameworks } });
      also(tx);
    });
    return all.length;
  }

  attachmentsOf(events: Notification[]): Promise<Attachment[]> {
    const eventId = events.findLast(({ type }) => type === EVIDENCE)?.id;
    if (!eventId) return Promise.resolve([]);
    if (this.#reports?.eventId === eventId) return this.#reports.files;
    const files = this.#makeReports();
    this.#reports = { eventId, files };
    files.catch(() => this.#reports = undefined);
    return files;
  }

  async #makeReports(): Promise<Attachment[]> {
    const [compliance, day] = [this.deps.compliance(), dateOf(this.deps.clock())];
    const files: Attachment[] = [];
    for (const { slug } of await compliance.summaries()) {
      const content = await compliance.reportPdf(slug);
      files.push({
        filename: `muster-${slug}-${day}.pdf`,
        contentType: "application/pdf",
        content,
      });
    }
    return files;
  }
}

/** The last Monday, or first of a month, at midnight UTC. */
function periodStart(schedule: "weekly" | "monthly", now: number): number {
  const date = new Date(now);
  const daysIn = schedule === "weekly" ? (date.getUTCDay() + 6) % 7 : date.getUTCDate() - 1;
  return now - now % DAY - daysIn * DAY;
}
