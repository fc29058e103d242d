import { MINUTE } from "../../lib/duration.ts";
import { service } from "../../policy/resources/service.ts";
import { type Change, provider } from "./provider.ts";
import { refuseOnWindows, running } from "./system/commands.ts";
import { Programs } from "./system/programs.ts";
import { findServiceManager, type Verb } from "./system/service_managers.ts";

export const serviceProvider = provider(service, {
  async check({ service: name, state, enabled, on_notify }, host): Promise<Change | undefined> {
    refuseOnWindows("service");
    const programs = Programs.of(host);
    const manager = findServiceManager(programs);
    const status = await manager.status(name, programs);
    if (enabled !== undefined && status.enabled === undefined) {
      throw new Error(`${name} is static or an alias, so it cannot be enabled or disabled`);
    }

    const verbs: Verb[] = [];
    if (enabled !== undefined && enabled !== status.enabled) {
      verbs.push(enabled ? "enable" : "disable");
    }
    if (!status.running && state === "running") verbs.push("start");
    else if (status.crashing && state === "running") verbs.push("restart");
    else if (status.running && state === "stopped") verbs.push("stop");
    else if (status.running && host.notified) verbs.push(on_notify);
    if (verbs.length === 0) return undefined;

    const commands = verbs.flatMap((verb) => manager.commands(verb, name, programs));
    return {
      action: "updated",
      summary: `${name}: ${verbs.join(", ")}`,
      apply: running(programs, status.first ? [status.first, ...commands] : commands, 5 * MINUTE),
    };
  },
});
