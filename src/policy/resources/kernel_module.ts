import { z } from "zod/v4";
import { asText, choice } from "../../lib/scalars.ts";
import { resourceType } from "./resource_type.ts";

export const kernelModule = resourceType({
  name: "kernel_module",
  summary: "A kernel module, loaded now and at boot.",
  example: "module: br_netfilter",
  attributes: () => ({
    module: asText(
      z.string().regex(/^\w[\w-]*$/, "must be the name of a module")
        .overwrite((name) => name.replaceAll("-", "_")),
    ).describe("Its name."),
    state: choice(["present", "absent", "blocked"]).default("present")
      .describe("`absent` unloads it. `blocked` also keeps anything from loading it."),
    options: z.record(
      z.string().regex(/^[\w.-]+$/),
      asText(z.string().regex(/^[^\s\0"\\]+$/, "must be one word")),
    ).optional().describe(
      "Its parameters. A module that is loaded keeps its own until the next boot.",
    ),
  }),
  claims: "module",
});
