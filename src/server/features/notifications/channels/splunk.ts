import { SECOND } from "../../../../lib/duration.ts";
import type { SettingsOf } from "../../../platform/settings/integrations.ts";
import { type Connected, type Kit, LOG_BATCH } from "./channel.ts";

/** The HTTP Event Collector. */
export function splunk(
  { url, token, index, source }: SettingsOf<"splunk">,
  { post }: Kit,
): Connected {
  return {
    address: url,
    channel: {
      batch: LOG_BATCH,
      async send(events, signal): Promise<void> {
        const body = events.map((event) =>
          JSON.stringify({
            time: Date.parse(event.time) / SECOND,
            host: event.envoy?.hostname,
            index,
            source,
            sourcetype: "muster:event",
            event,
          })
        ).join("\n");
        const collector = url.replace(/(\/services\/collector.*)?$/, "/services/collector/event");
        await post(collector, { body, headers: { authorization: `Splunk ${token}` }, signal });
      },
    },
  };
}
