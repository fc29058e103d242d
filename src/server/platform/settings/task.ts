import { flag, section } from "../../../lib/scalars.ts";

export const taskSettings = section({
  require_definition: flag.prefault(false).describe(
    "Refuse an ad-hoc `command` or `healthCheck`, so that only defined tasks and workflows run.",
  ),
});
