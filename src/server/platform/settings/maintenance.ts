import { givenTime } from "../../../contract/fields.ts";
import { asText, section } from "../../../lib/scalars.ts";

export const maintenanceSettings = section({
  freeze_until: asText(givenTime).optional().meta({ example: "2030-01-31T18:00:00Z" }).describe(
    "Publishes are refused until this time, or until `muster config unfreeze`. Rollback still works.",
  ),
});
