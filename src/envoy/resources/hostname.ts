import { hostname } from "../../policy/resources/hostname.ts";
import { type Change, provider } from "./provider.ts";
import { combined, requireLinuxFor } from "./system/commands.ts";
import { dropIn } from "./system/drop_in.ts";

const FILE = "/etc/hostname";

export const hostnameProvider = provider(hostname, {
  watches: () => [FILE],

  async check({ hostname: name }, host): Promise<Change | undefined> {
    requireLinuxFor("hostname");
    const now = Deno.hostname();
    return combined([
      now !== name && {
        action: "updated",
        summary: `${now} → ${name}`,
        apply: () => Deno.writeTextFileSync("/proc/sys/kernel/hostname", name),
      },
      await dropIn({ path: FILE, content: `${name}\n` }, host),
    ], "updated");
  },
});
