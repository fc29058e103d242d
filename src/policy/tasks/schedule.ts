import { Cron } from "croner";
import { describeError } from "../../lib/errors.ts";
import { nonEmptyText, section } from "../../lib/scalars.ts";
import type { Located } from "../tree/findings.ts";

export interface Schedule {
  cron: string;
  timezone: string;
}

const scheduleKeys = section({ cron: nonEmptyText, timezone: nonEmptyText.default("UTC") });

/** Gives a function for the first firing after a time, which is `undefined` if none will come. */
export function timetableOf({ cron, timezone }: Schedule): (after: number) => number | undefined {
  const pattern = new Cron(cron, { timezone });
  return (after) => pattern.nextRun(new Date(after))?.getTime();
}

/** Reads `{ cron, timezone }`, or a cron expression alone, which is in UTC. */
export function readSchedule(written: Located): Schedule | undefined {
  const bare = typeof written.value === "string";
  const schedule = bare
    ? { cron: String(written.value), timezone: "UTC" }
    : written.check(scheduleKeys, "a schedule");
  if (!schedule) return undefined;
  try {
    new Intl.DateTimeFormat("en", { timeZone: schedule.timezone });
  } catch {
    written.at("timezone").problem(
      `"${schedule.timezone}" is not a time zone. Give one such as Europe/Berlin`,
    );
    return undefined;
  }
  try {
    // The library would take this for one moment, by the server's own clock.
    if (schedule.cron.includes(":")) throw new Error('it has a ":"');
    if (timetableOf(schedule)(0) === undefined) throw new Error("that day never comes");
    return schedule;
  } catch (error) {
    const why = describeError(error).replace(/^CronPattern: /, "").replace(/\.$/, "");
    (bare ? written : written.at("cron")).problem(
      `"${schedule.cron}" is not a cron expression such as "30 2 * * *": ${why}`,
    );
  }
}
