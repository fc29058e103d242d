import { z } from "zod/v4";
import { asText, choice, flag } from "../../lib/scalars.ts";
import { resourceType } from "./resource_type.ts";

export const service = resourceType({
  name: "service",
  summary: "A service of systemd, OpenRC, SysV init or launchd. When notified it is restarted or " +
    "reloaded, if it was running and is to stay so.",
  example: "service: nginx\nstate: running\nenabled: true\non_notify: reload",
  attributes: () => ({
    service: asText(z.string().regex(/^\w[\w.@:\\-]*$/, "must be the name of a service"))
      .describe(
        "Its name. With systemd, any unit, such as `backup.timer`. With launchd, its label.",
      ),
    state: choice(["running", "stopped"]).optional()
      .describe("`running` or `stopped`. Left as it is when not given."),
    enabled: flag.optional().describe("Whether it starts at boot. Left as it is when not given."),
    on_notify: choice(["restart", "reload"]).default("restart").describe("Or `reload`."),
  }),
  leaves: ({ service }) => [{ name: service }],
  reactsToNotify: true,
});
