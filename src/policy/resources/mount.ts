import { z } from "zod/v4";
import { asText, choice, integer, listOf } from "../../lib/scalars.ts";
import { managedPath } from "./attributes.ts";
import { requiredWhenPresent, resourceType } from "./resource_type.ts";

export const mount = resourceType({
  name: "mount",
  summary: "A file system, mounted now and listed in `/etc/fstab`. It is listed only once it has " +
    "mounted, so a mistake cannot stop the next boot. Nothing is ever formatted.",
  example: "path: /var/lib/postgresql\ndevice: LABEL=data\nfstype: ext4\noptions: [noatime, nodev]",
  attributes: () => ({
    path: managedPath.describe("The mount point, which is made if it is missing."),
    state: choice(["present", "unmounted", "absent"]).default("present")
      .describe("`unmounted` keeps it listed. `absent` unmounts it and takes it off the list."),
    device: asText(
      z.string().regex(/^[^\0\r\n-][^\0\r\n]*$/, "must be a device, such as LABEL=data"),
    )
      .optional().describe("As `fstab` names it. Required unless `absent`."),
    fstype: asText(z.string().regex(/^\w[\w.]*$/, "must be a type such as ext4")).prefault("auto")
      .describe("Its type, or `none` for a bind mount."),
    options: listOf(asText(z.string().regex(/^[^\s\0]+$/, "must have no spaces"))).prefault(
      "defaults",
    )
      .describe("A list, or one text with commas. A change remounts it."),
    pass: integer(0, 2).prefault(0).describe("When `fsck` checks it at boot. 0 is never."),
  }),
  claims: "path",
  sharesPath: true,
  conflicts: (given) => requiredWhenPresent(given, "device"),
});
