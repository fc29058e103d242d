import { clip } from "../../../../lib/text.ts";
import { valueAt } from "../../../../lib/values.ts";
import type { SettingsOf } from "../../../platform/settings/integrations.ts";
import { messageOf, withLink, withoutMentions } from "../wording.ts";
import type { Connected, Kit } from "./channel.ts";
import { ticketId } from "./http.ts";

const API = "/atservicesrest/v1.0";
/** These are the values of Autotask's standard picklists. */
const PRIORITIES = { critical: 4, error: 1, warning: 2, info: 3 };
const [NEW, SUMMARY_NOTE, ALL_USERS] = [1, 1, 1];

/** A ticket in Autotask PSA. Closing it is left to people. */
export function autotask(settings: SettingsOf<"autotask">, { post, cases }: Kit): Connected {
  const { base_url, username, secret, integration_code } = settings;
  const tickets = `${base_url.replace(/\/atservicesrest(\/v1\.0)?$/i, "")}${API}/Tickets`;
  const headers = { username, secret, apiintegrationcode: integration_code };
  return {
    address: base_url,
    channel: cases({
      async open(events, signal): Promise<string> {
        const message = messageOf(events, 50);
        const body = {
          title: clip(withoutMentions(message.title), 255),
          description: clip(withoutMentions(withLink(message)), 8000),
          companyID: settings.customer_id,
          queueID: settings.queue_id,
          status: NEW,
          priority: PRIORITIES[message.severity],
          dueDateTime: events[0]!.time,
          externalID: events[0]!.id,
        };
        return ticketId(valueAt(await post(tickets, { body, headers, signal }), ["itemId"]));
      },
      async cleared({ reference, events }, signal): Promise<void> {
        const { title, text } = messageOf(events, 50);
        const body = {
          title: clip(withoutMentions(title), 250),
          description: withoutMentions(text),
          noteType: SUMMARY_NOTE,
          publish: ALL_USERS,
        };
        await post(`${tickets}/${reference}/Notes`, { body, headers, signal });
      },
    }),
  };
}
