import { z } from "zod/v4";
import { asText, choice, nonEmptyText, text } from "../../lib/scalars.ts";
import { shortName } from "./attributes.ts";
import { oneWhenPresent, refused, resourceType } from "./resource_type.ts";

const UNIT = /^\w[\w.@:\\-]*\.(service|socket|timer|path|mount|automount|swap|target|slice)$/;

export const systemdUnit = resourceType({
  name: "systemd_unit",
  summary: "A unit's file in `/etc/systemd/system`, after which systemd reads its files again. " +
    "A `service` resource starts and enables it.",
  example: "unit: app.service\ncontent: |\n  [Service]\n  ExecStart=/opt/app/serve\n" +
    "  [Install]\n  WantedBy=multi-user.target",
  attributes: () => ({
    unit: asText(z.string().regex(UNIT, "must be a unit's whole name, such as app.service"))
      .describe("Its name, with its suffix."),
    state: choice(["present", "masked", "absent"]).default("present").describe(
      "`masked` stops it and keeps it from being started. `absent` stops, disables and removes " +
        "a unit in this folder, or lifts a mask.",
    ),
    drop_in: shortName.optional()
      .describe("Write `UNIT.d/NAME.conf`, which overrides a part of a packaged unit."),
    content: text.optional().describe("Its text."),
    template: nonEmptyText.optional().describe("Or a path under `templates/`, to render."),
    source: nonEmptyText.optional().describe("Or a path under `files/`."),
  }),
  assets: { template: "templates", source: "files" },
  leaves: ({ unit, drop_in }) => [{ name: drop_in ? `${unit}.d/${drop_in}.conf` : unit }],
  conflicts: (given) =>
    given.state === "masked"
      ? ["drop_in", "content", "template", "source"]
        .flatMap((key) => refused(given, key, "cannot go with state: masked"))
      : oneWhenPresent(given, ["content", "template", "source"]),
});
