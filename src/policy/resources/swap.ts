import { KIB, MIB } from "../../lib/bytes.ts";
import { integer, parsed } from "../../lib/scalars.ts";
import { managedPath, presence } from "./attributes.ts";
import { resourceType } from "./resource_type.ts";

const size = parsed("a size such as 512M or 2G", (typed) => {
  const [, amount, unit] = /^(\d{1,7}(?:\.\d+)?) ?([MGT])(?:i?B)?$/i.exec(typed) ?? [];
  return unit && Math.ceil(+amount! * KIB ** "MGT".indexOf(unit.toUpperCase())) * MIB || undefined;
});

export const swap = resourceType({
  name: "swap",
  summary: "Swap space, in use now and listed in `/etc/fstab`. A file or a device that is there " +
    "and is not swap space is left alone.",
  example: "path: /swapfile\nsize: 2G",
  attributes: () => ({
    path: managedPath.describe("A file, or a device that `mkswap` has prepared."),
    state: presence.describe("`absent` stops using it, and removes it if it is a file."),
    size: size.optional().describe("Of a file, in powers of 1024. Required to make one."),
    priority: integer(0, 32767).optional().describe("Higher is used first."),
  }),
  claims: "path",
});
