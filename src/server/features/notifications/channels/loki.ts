import type { SettingsOf } from "../../../platform/settings/integrations.ts";
import { type Connected, type Kit, LOG_BATCH } from "./channel.ts";
import { basicAuth } from "./http.ts";

/** The push API. The host is in the line and not a label, which would make a stream of each. */
export function loki(settings: SettingsOf<"loki">, { post }: Kit): Connected {
  return {
    address: settings.url,
    channel: {
      batch: LOG_BATCH,
      async send(events, signal): Promise<void> {
        const { url, tenant_id, bearer_token } = settings;
        const streams = [...Map.groupBy(events, (own) => `${own.type} ${own.severity}`).values()]
          .map((own) => ({
            stream: { job: "muster", event: own[0]!.type, level: own[0]!.severity },
            values: own.map((event) => [`${Date.parse(event.time)}000000`, JSON.stringify(event)]),
          }));
        const headers = {
          authorization: bearer_token ? `Bearer ${bearer_token}` : basicAuth(settings),
          "x-scope-orgid": tenant_id,
        };
        const push = url.replace(/(\/loki\/api\/v1\/push)?$/, "/loki/api/v1/push");
        await post(push, { body: { streams }, headers, signal });
      },
    },
  };
}
