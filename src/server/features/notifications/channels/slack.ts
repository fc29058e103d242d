import { clip } from "../../../../lib/text.ts";
import type { SettingsOf } from "../../../platform/settings/integrations.ts";
import { escapeMarkup, messageOf, withoutMentions } from "../wording.ts";
import type { Connected, Kit } from "./channel.ts";

/** An incoming webhook. A host's text goes only where Slack reads no markup. */
export function slack({ webhook_url }: SettingsOf<"slack">, { post }: Kit): Connected {
  return {
    address: webhook_url,
    channel: {
      batch: "summary",
      async send(events, signal): Promise<void> {
        const { title, text, url } = messageOf(events);
        const plain = (own: string, most: number): object => (
          { type: "plain_text", text: clip(withoutMentions(own), most), emoji: false }
        );
        const body = {
          text: escapeMarkup(withoutMentions(title)),
          mrkdwn: false,
          unfurl_links: false,
          blocks: [
            { type: "header", text: plain(title, 150) },
            { type: "section", text: plain(text, 3000) },
            { type: "context", elements: [{ type: "mrkdwn", text: `<${url}|Open in Muster>` }] },
          ],
        };
        await post(webhook_url, { body, signal });
      },
    },
  };
}
