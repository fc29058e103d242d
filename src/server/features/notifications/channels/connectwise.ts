import { clip } from "../../../../lib/text.ts";
import { valueAt } from "../../../../lib/values.ts";
import type { SettingsOf } from "../../../platform/settings/integrations.ts";
import { messageOf, withLink, withoutMentions } from "../wording.ts";
import type { Connected, Kit } from "./channel.ts";
import { basicAuth, ticketId } from "./http.ts";

const API = "/v4_6_release/apis/3.0";
const SEVERITIES = { critical: "High", error: "High", warning: "Medium", info: "Low" };

/** A service ticket in ConnectWise PSA. Closing it is left to people, since boards differ. */
export function connectwise(settings: SettingsOf<"connectwise">, { post, cases }: Kit): Connected {
  const { base_url, company_id, public_key, private_key, client_id } = settings;
  const tickets = `${base_url}${base_url.includes("/apis/") ? "" : API}/service/tickets`;
  const headers = {
    authorization: basicAuth({ username: `${company_id}+${public_key}`, password: private_key }),
    clientid: client_id,
  };
  return {
    address: base_url,
    channel: cases({
      async open(events, signal): Promise<string> {
        const message = messageOf(events, 100);
        const body = {
          summary: clip(withoutMentions(message.title), 100),
          initialDescription: withoutMentions(withLink(message)),
          board: { id: settings.board_id },
          company: { id: settings.customer_id },
          severity: SEVERITIES[message.severity],
          externalXRef: events[0]!.id,
        };
        return ticketId(valueAt(await post(tickets, { body, headers, signal }), ["id"]));
      },
      async cleared({ reference, events, last }, signal): Promise<void> {
        const { title, text } = messageOf(events, 100);
        const body = {
          text: withoutMentions(`${title}\n\n${text}`),
          resolutionFlag: last,
          internalAnalysisFlag: !last,
        };
        await post(`${tickets}/${reference}/notes`, { body, headers, signal });
      },
    }),
  };
}
