import { choice, section } from "../../../lib/scalars.ts";

export const licenseSettings = section({
  mode: choice(["local", "aggregate"])
    .refine((mode) => mode === "local", "can be aggregate only in a spanner")
    .prefault("local")
    .describe("`local` counts this server's envoys. `aggregate` is refused outside a spanner."),
});
