import type { SettingsOf } from "../../../platform/settings/integrations.ts";
import { type Connected, type Kit, LOG_BATCH } from "./channel.ts";

/** The logs intake, v2. In Datadog's events an `@` notifies people, and in its logs it does not. */
export function datadog(
  { site, url, api_key, source }: SettingsOf<"datadog">,
  { post }: Kit,
): Connected {
  const address = url ?? `https://http-intake.logs.${site}`;
  return {
    address,
    channel: {
      batch: LOG_BATCH,
      async send(events, signal): Promise<void> {
        const body = events.map((event) => ({
          ddsource: source,
          ddtags: `event:${event.type},state:${event.state}`,
          service: "muster",
          hostname: event.envoy?.hostname,
          status: event.severity,
          timestamp: event.time,
          message: event.summary,
          muster: event,
        }));
        await post(`${address}/api/v2/logs`, { body, headers: { "dd-api-key": api_key }, signal });
      },
    },
  };
}
