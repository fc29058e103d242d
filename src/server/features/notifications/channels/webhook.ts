import { createHmac } from "node:crypto";
import { SECOND } from "../../../../lib/duration.ts";
import type { SettingsOf } from "../../../platform/settings/integrations.ts";
import type { Connected, Kit } from "./channel.ts";

/** The event as it is. The signature covers the time too, so that a receiver can refuse replays. */
export function webhook(
  { url, secret, headers }: SettingsOf<"webhook">,
  { post, clock }: Kit,
): Connected {
  return {
    address: url,
    channel: {
      batch: 1,
      async send([event], signal): Promise<void> {
        const [body, time] = [JSON.stringify(event), String(Math.floor(clock() / SECOND))];
        const own = {
          "x-muster-event": event!.type,
          "x-muster-id": event!.id,
          "x-muster-timestamp": time,
          "x-muster-signature": secret &&
            `sha256=${createHmac("sha256", secret).update(`${time}.${body}`).digest("hex")}`,
        };
        await post(url, { body, headers: { ...headers, ...own }, signal });
      },
    },
  };
}
