import { existsSync, readlinkSync, statSync } from "node:fs";
import { timezone } from "../../policy/resources/timezone.ts";
import { type Change, NotThereYet, provider } from "./provider.ts";
import { symlinkProvider } from "./symlink.ts";
import { combined, requireLinuxFor } from "./system/commands.ts";
import { dropIn } from "./system/drop_in.ts";

const [LINK, FILE] = ["/etc/localtime", "/etc/timezone"];

export const timezoneProvider = provider(timezone, {
  watches: () => [LINK, FILE],

  async check({ timezone: zone }, host): Promise<Change | undefined> {
    requireLinuxFor("timezone");
    const target = `/usr/share/zoneinfo/${zone}`;
    if (!existsSync("/usr/share/zoneinfo")) throw new NotThereYet("this host has no tzdata");
    if (!statSync(target, { throwIfNoEntry: false })?.isFile()) {
      throw new Error(`this host knows no time zone "${zone}"`);
    }
    const link = host.folders.find(LINK);
    // `timedatectl` writes the same link as a relative one.
    const right = link?.stats?.isSymbolicLink() && readlinkSync(link.at) === `..${target}`;
    return combined([
      !right && await symlinkProvider.check({ path: LINK, state: "present", target }, host),
      existsSync(FILE) && await dropIn({ path: FILE, content: `${zone}\n` }, host),
    ], "updated");
  },
});
