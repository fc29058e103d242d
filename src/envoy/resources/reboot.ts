import { reboot } from "../../policy/resources/reboot.ts";
import { rebootRequired } from "../traits/groups/system.ts";
import { Probe } from "../traits/probe.ts";
import { type Change, provider } from "./provider.ts";
import { refuseOnWindows } from "./system/commands.ts";
import { Programs } from "./system/programs.ts";

export const rebootProvider = provider(reboot, {
  async check({ if_required, group, at_once, command }, host): Promise<Change | undefined> {
    refuseOnWindows("reboot");
    const { reboots } = host.facilities;
    const standing = reboots?.standing();
    if (standing?.failure) throw new Error(standing.failure);
    if (standing?.pending) return undefined;
    const required = !host.notified && if_required &&
      (await rebootRequired(new Probe(Programs.of(host)))).required;
    if (!host.notified && !required) return undefined;

    const why = required ? "the system requires it" : "it was notified";
    if (standing?.justBack) {
      throw new Error(
        `it has just rebooted and would do so again, because ${why}. To allow that, ` +
          'run "muster reboots release"',
      );
    }
    return {
      action: "updated",
      summary: `reboots after the run, because ${why}`,
      apply(): Promise<void> {
        if (!reboots) throw new Error("nothing here can reboot the host");
        const { id: resource } = host.around;
        return reboots.ask({ resource, reason: `${resource}: ${why}`, group, at_once, command });
      },
    };
  },
});
