import { MINUTE } from "../../lib/duration.ts";
import { mount } from "../../policy/resources/mount.ts";
import { ensureFolder } from "./directory.ts";
import { type Change, provider } from "./provider.ts";
import { combined, type Command, inTurn, requireLinuxFor, running } from "./system/commands.ts";
import { realDevice } from "./system/devices.ts";
import { checkFstab, FSTAB, fstabEntry } from "./system/fstab.ts";
import { type Mounted, mountTable } from "./system/mount_table.ts";
import { Programs } from "./system/programs.ts";

/** Options that every file system shows as they were given, with the one that undoes each. */
const FLAGS = { ro: "rw", nosuid: "suid", nodev: "dev", noexec: "exec", noatime: "atime" };

export const mountProvider = provider(mount, {
  watches: ({ path }) => [FSTAB, path],

  async check(attributes, host): Promise<Change | undefined> {
    requireLinuxFor("mount");
    const { path, state, device = "", fstype, pass } = attributes;
    const options = attributes.options.flatMap((own) => own.split(","));
    const point = host.folders.realFolder(path) ?? path;
    const mounted = mountTable().findLast((own) => own.path === point);
    const isOurs = ([, at = ""]: string[]): boolean =>
      [path, point].includes(at.replace(/\/$/, ""));
    const listed = fstabEntry(isOurs, host);
    const fields = [device, path, fstype, options.join(","), "0", String(pass)];
    const line = await checkFstab(isOurs, state === "absent" ? undefined : fields, host);
    const step = (summary: string, ...commands: Command[]): Change => (
      { action: "updated", summary, apply: running(Programs.of(host), commands, 5 * MINUTE) }
    );
    const unmount = ["umount", "--", point];
    if (state !== "present") {
      const action = state === "absent" ? "removed" : "updated";
      return combined([mounted && step(`unmounts ${path}`, unmount), line], action);
    }

    const attach = ["mount", "-t", fstype, "-o", options.join(","), "--", device, point];
    if (!mounted) {
      const { summary, apply } = step(`mounts ${device} on ${path}`, attach);
      const both = inTurn([() => ensureFolder({ path }, host), apply]);
      return combined([{ action: "created", summary, apply: both }, line]);
    }
    if (isAnother(mounted, { device, fstype, options, listed })) {
      throw new Error(
        `${mounted.device} is mounted on ${path}. Unmount it, to have ${device} there`,
      );
    }
    const astray = options.some((own) =>
      Object.hasOwn(FLAGS, own) && !mounted.options.includes(own)
    ) ||
      (mounted.options.includes("ro") && options.includes("rw"));
    if (!astray && listed?.[3] === fields[3]) return line;
    const undone = Object.entries(FLAGS)
      .filter(([flag]) => listed?.[3]?.split(",").includes(flag) && !options.includes(flag));
    const next = ["remount", ...undone.map(([, opposite]) => opposite), ...options].join(",");
    return combined([step(`remounts ${path}`, ["mount", "-o", next, "--", device, point]), line]);
  },
});

/** Swapping a file system from under its users is for a person to decide. */
function isAnother(
  mounted: Mounted,
  wanted: { device: string; fstype: string; options: string[]; listed?: string[] },
): boolean {
  const { device, fstype, options, listed } = wanted;
  const [has, wants] = [realDevice(mounted.device), realDevice(device)];
  if (has?.startsWith("/dev/") && wants?.startsWith("/dev/")) return has !== wants;
  if (listed) return listed[0] !== device;
  const anyType = fstype === "auto" || options.some((own) => /^r?bind$/.test(own));
  return !anyType && !mounted.fstype.startsWith(fstype);
}
