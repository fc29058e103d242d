import { clip } from "../../../../lib/text.ts";
import type { SettingsOf } from "../../../platform/settings/integrations.ts";
import { escapeMarkup, messageOf, withLink, withoutMentions } from "../wording.ts";
import type { Connected, Kit } from "./channel.ts";

const PRIORITIES = { critical: "P1", error: "P2", warning: "P3", info: "P5" };

/** Alert API v2. */
export function opsgenie(
  { url, api_key }: SettingsOf<"opsgenie">,
  { post, cases }: Kit,
): Connected {
  const headers = { authorization: `GenieKey ${api_key}` };
  return {
    address: url,
    channel: cases({
      async open(events, signal): Promise<string> {
        const [first, message] = [events[0]!, messageOf(events)];
        const body = {
          message: clip(withoutMentions(message.title), 130),
          alias: first.id,
          // Opsgenie renders some HTML here.
          description: clip(escapeMarkup(withoutMentions(withLink(message))), 15_000),
          entity: events.length === 1 ? first.envoy?.hostname : undefined,
          source: "Muster",
          tags: [first.type],
          priority: PRIORITIES[message.severity],
        };
        await post(`${url}/v2/alerts`, { body, headers, signal });
        return first.id;
      },
      async cleared({ reference, events, last }, signal): Promise<void> {
        const body = { source: "Muster", note: withoutMentions(messageOf(events).title) };
        const path = `/v2/alerts/${reference}/${last ? "close" : "notes"}?identifierType=alias`;
        await post(url + path, { body, headers, signal });
      },
    }),
  };
}
