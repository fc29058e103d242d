import { listSome } from "../../lib/text.ts";
import { packageType } from "../../policy/resources/package.ts";
import type { AttributesOf } from "../../policy/resources/resource_type.ts";
import { type Change, FailureWithOutput, provider } from "./provider.ts";
import type { Command } from "./system/commands.ts";
import {
  findManager,
  type Installed,
  installedPackages,
  type ManagerName,
} from "./system/installed_packages.ts";
import { PACKAGE_MANAGERS, refreshLists, transact } from "./system/package_managers.ts";
import { Programs } from "./system/programs.ts";

type Attributes = AttributesOf<typeof packageType>;

/** One query serves a run's packages, until something changes the host. */
const installedIn = new WeakMap<object, Installed>();

export const packageProvider = provider(packageType, {
  async check(attributes, host): Promise<Change | undefined> {
    const { folders } = host;
    const programs = Programs.of(host);
    const name = findManager(programs);
    if (!name) throw new Error("this host has none of apt, dnf, zypper, apk, pacman and brew");
    refuseUnsupported(name, attributes);
    const manager = PACKAGE_MANAGERS[name];
    const installed = installedIn.get(folders.epoch) ?? await installedPackages(name, programs);
    installedIn.set(folders.epoch, installed);

    const { state, version, hold } = attributes;
    const wrong = astray(name, attributes, installed);
    const held = hold === undefined ? [] : await programs.lines(manager.holds!.list);
    // Changing a held package drops its hold, so that is set again.
    const toMark = hold === undefined
      ? []
      : attributes.package.filter((own) =>
        held.includes(own) !== hold || (hold && wrong.includes(own))
      );
    if (wrong.length === 0 && toMark.length === 0) return undefined;

    const commands: Command[] = [];
    if (wrong.length > 0) commands.push(commandFor(name, attributes, wrong));
    if (toMark.length > 0) commands.push([...manager.holds![hold ? "add" : "drop"], ...toMark]);
    const described = (own: string): string =>
      version === undefined ? own : `${own} ${installed.get(own) ?? "none"} → ${version}`;
    const isNew = wrong.some((own) => !installed.has(own));
    return {
      action: state === "absent" ? "removed" : isNew ? "created" : "updated",
      summary: [
        wrong.map(described).join(", "),
        toMark.length > 0 && `${hold ? "holds" : "releases"} ${toMark.join(", ")}`,
      ].filter(Boolean).join("; "),
      async apply(): Promise<string> {
        const outputs: string[] = [];
        if (state === "present" && wrong.length > 0) {
          outputs.push(await refreshLists(manager, programs));
        }
        for (const command of commands) outputs.push(await transact(manager, programs, command));
        const output = outputs.filter(Boolean).join("\n");
        const left = astray(name, attributes, await installedPackages(name, programs));
        if (left.length === 0) return output;
        throw new FailureWithOutput(
          `${name} succeeded, but ${listSome(left)} is still not as declared. ` +
            "Give a real package's name, not one that it provides",
          output,
        );
      },
    };
  },
});

function refuseUnsupported(name: ManagerName, attributes: Attributes): void {
  const { pin, holds } = PACKAGE_MANAGERS[name];
  const { version, hold, state } = attributes;
  if (version !== undefined && !pin) throw new Error(`${name} cannot install a chosen version`);
  if (hold !== undefined && !holds) throw new Error(`"hold" does not work with ${name}`);
  if (version !== undefined && attributes.package.length > 1) {
    throw new Error('"version" needs a single package');
  }
  if (state === "absent" && (version ?? hold) !== undefined) {
    throw new Error('"version" and "hold" cannot go with state: absent');
  }
}

/** The packages that are not as declared. With rpm, a version may leave out its release. */
function astray(name: ManagerName, attributes: Attributes, installed: Installed): string[] {
  const { state, version } = attributes;
  const rpm = name === "dnf" || name === "zypper";
  return [...new Set(attributes.package)].filter((own) => {
    const has = installed.get(own);
    if (state === "absent" || has === undefined) {
      return (has === undefined) !== (state === "absent");
    }
    if (version === undefined) return false;
    return rpm ? !`${has}-`.startsWith(`${version.replace(/^\d+:/, "")}-`) : has !== version;
  });
}

function commandFor(name: ManagerName, attributes: Attributes, packages: string[]): Command {
  const { install, remove, pin, holds } = PACKAGE_MANAGERS[name];
  const { state, version, hold } = attributes;
  if (state === "absent") return [...remove, ...packages];
  const command = hold === undefined ? install : [...install, holds!.override];
  if (version === undefined) return [...command, ...packages];
  return [...command, ...pin!.flags, packages[0] + pin!.joiner + version];
}
