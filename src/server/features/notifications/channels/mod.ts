import type { SettingsOf, Vendor } from "../../../platform/settings/integrations.ts";
import { autotask } from "./autotask.ts";
import type { Connected, Kit } from "./channel.ts";
import { connectwise } from "./connectwise.ts";
import { datadog } from "./datadog.ts";
import { elasticsearch } from "./elasticsearch.ts";
import { loki } from "./loki.ts";
import { opsgenie } from "./opsgenie.ts";
import { pagerduty } from "./pagerduty.ts";
import { servicenow } from "./servicenow.ts";
import { slack } from "./slack.ts";
import { splunk } from "./splunk.ts";
import { teams } from "./teams.ts";
import { webhook } from "./webhook.ts";

export const VENDORS: { [V in Vendor]: (settings: SettingsOf<V>, kit: Kit) => Connected } = {
  webhook,
  slack,
  teams,
  pagerduty,
  opsgenie,
  connectwise,
  autotask,
  splunk,
  elasticsearch,
  datadog,
  loki,
  servicenow,
};
