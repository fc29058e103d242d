import type { SettingsOf } from "../../../platform/settings/integrations.ts";
import { messageOf, withoutMentions } from "../wording.ts";
import type { Connected, Kit } from "./channel.ts";

/** Events API v2. An incident is often relayed to a chat, so its text can mention nobody. */
export function pagerduty(
  { url, routing_key }: SettingsOf<"pagerduty">,
  { post, cases }: Kit,
): Connected {
  return {
    address: url,
    channel: cases({
      async open(events, signal): Promise<string> {
        const [first, message] = [events[0]!, messageOf(events)];
        const body = {
          routing_key,
          event_action: "trigger",
          dedup_key: first.id,
          client: "Muster",
          client_url: message.url,
          payload: {
            summary: withoutMentions(message.title),
            source: events.length === 1 && first.envoy?.hostname || new URL(first.url).hostname,
            severity: message.severity,
            timestamp: first.time,
            class: first.type,
            custom_details: { details: withoutMentions(message.text) },
          },
        };
        await post(`${url}/v2/enqueue`, { body, signal });
        return first.id;
      },
      async cleared({ reference: dedup_key, last }, signal): Promise<void> {
        const body = { routing_key, event_action: "resolve", dedup_key };
        if (last) await post(`${url}/v2/enqueue`, { body, signal });
      },
    }),
  };
}
