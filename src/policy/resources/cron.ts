import { z } from "zod/v4";
import { asText, parsed } from "../../lib/scalars.ts";
import { accountName, oneLine, presence } from "./attributes.ts";
import { requiredWhenPresent, resourceType } from "./resource_type.ts";

const FIELDS = [
  { least: 0, most: 59, names: "" },
  { least: 0, most: 23, names: "" },
  { least: 1, most: 31, names: "" },
  { least: 1, most: 12, names: "jan feb mar apr may jun jul aug sep oct nov dec" },
  { least: 0, most: 7, names: "sun mon tue wed thu fri sat" },
];

/** Cron drops a file with a bad schedule and tells only its log, so it is checked here. */
function parseSchedule(typed: string): string | undefined {
  if (/^@(reboot|hourly|daily|midnight|weekly|monthly|yearly|annually)$/.test(typed)) return typed;
  const fields = typed.toLowerCase().split(/\s+/);
  const sound = fields.length === FIELDS.length && FIELDS.every(({ least, most, names }, at) => {
    const fits = (word: string): boolean =>
      /^\d+$/.test(word) ? +word >= least && +word <= most : names.split(" ").includes(word);
    return fields[at]!.split(",").every((term) =>
      /^(\w+|(\*|\w+-\w+)(\/[1-9]\d*)?)$/.test(term) &&
      (term.split("/")[0]!.match(/\w+/g) ?? []).every(fits)
    );
  });
  return sound ? fields.join(" ") : undefined;
}

export const cron = resourceType({
  name: "cron",
  summary: "A scheduled command, as the file `/etc/cron.d/muster-JOB`. It needs a running cron.",
  example: 'job: backup\nschedule: "30 2 * * *"\ncommand: /opt/app/backup --day $(date +%F)',
  attributes: () => ({
    job: asText(z.string().regex(/^[\w-]{1,100}$/, "must be letters, digits, - and _"))
      .describe("Tells this job from others on the host."),
    state: presence,
    schedule: parsed(
      'five cron fields such as "30 2 * * *", or a word such as "@daily"',
      parseSchedule,
    )
      .optional().describe("Five fields, or a word such as `@daily`. Required unless `absent`."),
    command: asText(z.string().trim().regex(/^[^\0\r\n]+$/, "must be one line")).optional()
      .describe("Run by `/bin/sh`. A `%` needs no escape. Required unless `absent`."),
    user: accountName.prefault("root").describe("Whom it runs as."),
    env: z.record(z.string().regex(/^[A-Za-z_]\w*$/), oneLine).optional()
      .describe("Variables for it, such as `PATH` and `MAILTO`."),
  }),
  commands: ["command"],
  claims: "job",
  conflicts: (given) => ["schedule", "command"].flatMap((key) => requiredWhenPresent(given, key)),
});
