import type { z } from "zod/v4";
import { choice, flag, listOf, nonEmptyText, section } from "../../../lib/scalars.ts";
import { webUrl } from "./network.ts";

export const THEMES = ["light", "dark", "auto"] as const;
export const LOCALES = ["en", "de"] as const;
export type Locale = typeof LOCALES[number];

export const brandingSettings = section({
  org_name: nonEmptyText.optional()
    .meta({ description: "The organisation's name, shown in the console.", example: "Acme" }),
  logo_path: nonEmptyText.optional().meta({
    description: "An image for the console's corner: SVG, PNG, JPEG, WebP or GIF, up to 1 MiB.",
    example: "logo.svg",
  }),
  favicon_path: nonEmptyText.optional()
    .meta({ description: "An image for the browser's tab. ICO will do too.", example: "icon.png" }),
  theme: choice(THEMES).prefault("light")
    .describe("`light`, `dark`, or `auto` to follow the browser. Each person may choose another."),
});

export const grafanaSettings = section({
  url: webUrl.optional().meta({
    description: "Grafana's address. The console links to it.",
    example: "https://grafana.example.org",
  }),
  host_dashboard: nonEmptyText.optional().meta({
    description:
      "A path under that address, linked from each host's page with `{hostname}` filled in.",
    example: "d/node/node?var-host={hostname}",
  }),
}).refine(({ url, host_dashboard }) => url || !host_dashboard, {
  path: ["host_dashboard"],
  error: "must go with grafana.url",
});

export const i18nSettings = section({
  enabled: flag.prefault(false).describe(
    "Choose the console's language by a person's choice, then by their browser's. Off, it is " +
      "always the default.",
  ),
  default_locale: choice(LOCALES).prefault("en").describe("`en` or `de`."),
  supported_locales: listOf(choice(LOCALES)).prefault([...LOCALES])
    .describe("The languages on offer, beside the default."),
});
export type I18nSettings = z.output<typeof i18nSettings>;
