import { z } from "zod/v4";
import type { SettingsOf } from "../../../platform/settings/integrations.ts";
import { type Connected, type Kit, LOG_BATCH, Undelivered } from "./channel.ts";
import { basicAuth, isTemporary } from "./http.ts";

const ALREADY_THERE = 409;

const bulkAnswer = z.object({
  items: z.array(z.object({
    create: z.object({ status: z.int(), error: z.object({ reason: z.string() }).optional() }),
  })),
});

/** The bulk API. Each document has its event's id, so a retry adds none twice. */
export function elasticsearch(settings: SettingsOf<"elasticsearch">, { post }: Kit): Connected {
  return {
    address: settings.url,
    channel: {
      batch: LOG_BATCH,
      async send(events, signal): Promise<void> {
        const { url, index, api_key } = settings;
        const body = events.flatMap((event) => [
          { create: { _index: index, _id: event.id } },
          { "@timestamp": event.time, message: event.summary, ...event },
        ]).map((line) => `${JSON.stringify(line)}\n`).join("");
        const headers = {
          "content-type": "application/x-ndjson",
          authorization: api_key ? `ApiKey ${api_key}` : basicAuth(settings),
        };
        // It answers 200 whatever became of each document.
        const { data } = bulkAnswer.safeParse(
          await post(`${url}/_bulk`, { body, headers, signal }),
        );
        if (!data) throw new Undelivered("its answer is not that of the bulk API", { final: true });
        const refused = data.items.map(({ create }) => create)
          .filter(({ status }) => status >= 300 && status !== ALREADY_THERE);
        if (refused.length === 0) return;
        const reason = refused[0]!.error?.reason ?? refused[0]!.status;
        throw new Undelivered(`it refused ${refused.length} of ${events.length}: ${reason}`, {
          final: !refused.some(({ status }) => isTemporary(status)),
        });
      },
    },
  };
}
