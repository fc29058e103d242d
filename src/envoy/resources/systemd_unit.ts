import { existsSync, readlinkSync } from "node:fs";
import { MINUTE } from "../../lib/duration.ts";
import { systemdUnit } from "../../policy/resources/systemd_unit.ts";
import { declaredContent } from "./fs/content.ts";
import { type Change, provider } from "./provider.ts";
import { inTurn, requireLinuxFor, running } from "./system/commands.ts";
import { dropIn } from "./system/drop_in.ts";
import { Programs } from "./system/programs.ts";

const pathOf = ({ unit, drop_in }: { unit: string; drop_in?: string }): string =>
  `/etc/systemd/system/${unit}${drop_in ? `.d/${drop_in}.conf` : ""}`;

export const systemdUnitProvider = provider(systemdUnit, {
  watches: (attributes) => [pathOf(attributes)],

  async check(attributes, host): Promise<Change | undefined> {
    requireLinuxFor("systemd_unit");
    if (!existsSync("/run/systemd/system")) throw new Error("this host does not run systemd");
    const { unit, state, drop_in } = attributes;
    const path = pathOf(attributes);
    const systemctl = (...args: string[]): Change["apply"] =>
      running(Programs.of(host), [["systemctl", "--no-ask-password", ...args]], 5 * MINUTE);
    // A template such as `app@.service` is not itself something that runs.
    const now = unit.includes("@.") ? [] : ["--now"];
    const entry = host.folders.find(path);
    const masked = entry?.stats?.isSymbolicLink() && readlinkSync(entry.at) === "/dev/null";
    if (state === "masked") {
      const apply = systemctl("mask", ...now, unit);
      return masked ? undefined : { action: "updated", summary: `${unit}: mask`, apply };
    }

    const content = state === "absent" ? undefined : await declaredContent(attributes, host);
    if (state === "present" && !content) {
      throw new Error("one of content, template, source is required");
    }
    const change = await dropIn({ path, content }, host);
    const retire = state === "absent" && !drop_in && entry?.stats?.isFile();
    return change && {
      ...change,
      apply: inTurn([
        retire ? systemctl("disable", ...now, unit) : undefined,
        change.apply,
        systemctl("daemon-reload"),
      ]),
    };
  },
});
