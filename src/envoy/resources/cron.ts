import { findOsAccount } from "../../lib/os_accounts.ts";
import { cron } from "../../policy/resources/cron.ts";
import type { AttributesOf } from "../../policy/resources/resource_type.ts";
import { type Change, provider } from "./provider.ts";
import { requireLinuxFor } from "./system/commands.ts";
import { dropIn, MANAGED } from "./system/drop_in.ts";

const FOLDER = "/etc/cron.d";
const pathOf = (job: string): string => `${FOLDER}/muster-${job}`;

export const cronProvider = provider(cron, {
  watches: ({ job }) => [pathOf(job)],

  check(attributes, host): Promise<Change | undefined> {
    requireLinuxFor("cron");
    const { job, state, user } = attributes;
    const path = pathOf(job);
    return dropIn({ path, content: state === "absent" ? undefined : crontab(attributes) }, host, {
      async before(): Promise<void> {
        if (!host.folders.find(path)) throw new Error(`this host has no ${FOLDER}. Install cron`);
        if (!await findOsAccount("passwd", user)) {
          throw new Error(`there is no user "${user}" on this host`);
        }
      },
    });
  },
});

function crontab({ schedule, command, user, env = {} }: AttributesOf<typeof cron>): string {
  if (!schedule || !command) throw new Error('"schedule" and "command" are required');
  // To cron, a bare % ends the command. One that is already escaped stays as it is.
  const escaped = command.replace(/\\.|%/g, (found) => found === "%" ? "\\%" : found);
  const variables = Object.entries(env).map(([name, value]) => {
    const bare = /^[^\s"'](.*\S)?$/.test(value);
    const quote = bare ? "" : value.includes('"') ? "'" : '"';
    return `${name}=${quote}${value}${quote}\n`;
  });
  return `${MANAGED}${variables.join("")}${schedule} ${user} ${escaped}\n`;
}
