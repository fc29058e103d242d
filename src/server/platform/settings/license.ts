import { choice, section } from "../../../lib/scalars.ts";

export const licenseSettings = section({
  mode: choice(["local", "aggregate"]).prefault("local")
    .describe(
      "`local` counts this server's envoys. `aggregate` counts every bolt's, in a spanner.",
    ),
});
