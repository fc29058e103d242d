import { z } from "zod/v4";
import { asText } from "../../lib/scalars.ts";
import { oneLine, presence } from "./attributes.ts";
import { requiredWhenPresent, resourceType } from "./resource_type.ts";

export const sysctl = resourceType({
  name: "sysctl",
  summary: "A kernel parameter, now and at boot through `/etc/sysctl.d/zz-muster-KEY.conf`.",
  example: "key: vm.swappiness\nvalue: 10",
  attributes: () => ({
    key: asText(
      z.string().regex(/^\w+(\.[\w-]+(\/[\w-]+)*)+$/, "must be a name such as vm.swappiness"),
    )
      .describe("Its name. A dot in an interface's name is written as `/`."),
    state: presence.describe("`absent` removes the file. The value lasts until the next boot."),
    value: oneLine.optional().describe("As the kernel prints it. Required unless `absent`."),
  }),
  claims: "key",
  conflicts: (given) => requiredWhenPresent(given, "value"),
});
