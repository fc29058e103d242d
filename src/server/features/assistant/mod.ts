import { api } from "../../../contract/api.ts";
import type { AnswerEvent } from "../../../contract/assistant.ts";
import { describeError, MusterError } from "../../../lib/errors.ts";
import type { Feature } from "../../platform/feature.ts";
import { handle } from "../../platform/http/handler.ts";
import { eventStream } from "../../platform/http/streams.ts";
import type { Settings } from "../../platform/settings/schema.ts";
import { Assistant, type AssistantDeps } from "./assistant.ts";
import { Model } from "./model.ts";
import { assistantPages } from "./pages/mod.tsx";
import { type RetractionDeps, retractionRoute } from "./retraction/route.ts";

interface Deps extends Omit<AssistantDeps & RetractionDeps, "model" | "ai"> {
  root: string;
  settings: Pick<Settings, "ai" | "publish">;
}

/** What a language model does here: answering questions, and drafting retractions. */
export function createAssistant(deps: Deps): Feature {
  const { root, settings: { ai }, log } = deps;
  const model = new Model(root, ai);
  const assistant = new Assistant({ ...deps, ai, model });

  /** A stream has given its status already, so a failure is its last item. */
  async function* told(events: AsyncIterable<AnswerEvent>): AsyncGenerator<AnswerEvent[]> {
    try {
      for await (const event of events) yield [event];
    } catch (error) {
      const known = error instanceof MusterError;
      if (!known) log.error("the assistant failed", { error });
      const message = known ? describeError(error) : "the server failed; its log has the cause";
      yield [{ type: "error", message }];
    }
  }

  return {
    pages: assistantPages,
    routes: [
      handle(api.assistantStatus, () => {
        const { enabled, provider, context_mode } = ai;
        return { enabled, provider, model: model.name, context_mode };
      }),
      handle(api.ask, async ({ body, ...arrival }) => {
        assistant.admit(body);
        const { headers } = arrival.request;
        if (/\btext\/event-stream\b/i.test(headers.get("accept") ?? "")) {
          return eventStream((left) => told(assistant.answer(body, arrival, left)));
        }
        const whole = { answer: "", tools_used: [] as string[], tokens_used: 0 };
        for await (const event of assistant.answer(body, arrival, arrival.request.signal)) {
          if (event.type === "delta") whole.answer += event.text;
          if (event.type !== "done") continue;
          [whole.tools_used, whole.tokens_used] = [event.tools_used, event.tokens_used];
        }
        return whole;
      }),
      retractionRoute({ ...deps, ai, model }),
    ],
  };
}
