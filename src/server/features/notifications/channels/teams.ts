import { clip } from "../../../../lib/text.ts";
import type { SettingsOf } from "../../../platform/settings/integrations.ts";
import { messageOf, withoutMentions } from "../wording.ts";
import type { Connected, Kit } from "./channel.ts";

const COLOURS = { info: "Default", warning: "Warning", error: "Attention", critical: "Attention" };

/** An Adaptive Card for a Workflows webhook. Unlike a TextBlock, a TextRun is not Markdown. */
export function teams({ webhook_url }: SettingsOf<"teams">, { post }: Kit): Connected {
  return {
    address: webhook_url,
    channel: {
      batch: "summary",
      async send(events, signal): Promise<void> {
        const { title, text, severity, url } = messageOf(events);
        const line = (own: string, style?: object): object => ({
          type: "RichTextBlock",
          spacing: "Small",
          inlines: [{ type: "TextRun", text: withoutMentions(own), ...style }],
        });
        const content = {
          type: "AdaptiveCard",
          version: "1.4",
          body: [
            line(title, { weight: "Bolder", size: "Medium", color: COLOURS[severity] }),
            // A message may be 28 KB.
            ...clip(text, 4000).split("\n").filter(Boolean).slice(0, 60).map((own) => line(own)),
          ],
          actions: [{ type: "Action.OpenUrl", title: "Open in Muster", url }],
        };
        const attachments = [{ contentType: "application/vnd.microsoft.card.adaptive", content }];
        await post(webhook_url, { body: { type: "message", attachments }, signal });
      },
    },
  };
}
