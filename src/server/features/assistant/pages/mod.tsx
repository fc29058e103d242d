import { raw } from "hono/html";
import sparkles from "lucide-static/icons/sparkles.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import {
  Badge,
  Card,
  type Child,
  Empty,
  Field,
  type Html,
  Icon,
  type Pages,
  t,
  type View,
  withQuery,
} from "../../../console/mod.ts";
import { renderAnswer } from "./answer.ts";
import script from "./ask.js" with { type: "text" };
import styles from "./ask.css" with { type: "text" };
import german from "./de.json" with { type: "json" };

export const assistantPages: Pages = {
  german,
  script,
  styles,
  pages: [{
    path: "/ask",
    needs: api.ask,
    nav: { group: "fleet", order: 45, label: () => t("Assistant"), icon: sparkles },
    async show({ api, query }): Promise<View> {
      const [{ enabled, provider, model }, id] = [await api.assistantStatus(), query("envoy")];
      const host = id && (await api.getEnvoy({ id })).hostname;
      return {
        title: host ? t("Ask about {host}", { host }) : t("Assistant"),
        badge: enabled && <Badge>{`${provider} · ${model}`}</Badge>,
        about: t("It reads what you may read, changes nothing, and can be wrong."),
        body: enabled ? <Conversation host={host} /> : (
          <Card>
            <Empty
              icon={sparkles}
              title={t("The assistant is turned off")}
              text={t("Set ai.enabled and ai.provider in server.yaml, and restart the server.")}
            />
          </Card>
        ),
      };
    },
  }],
  actions: [{
    path: "/ask/render",
    needs: api.ask,
    act: (_, form) => ({
      title: t("Assistant"),
      show: <div class="prose">{raw(renderAnswer(form.exact("answer")))}</div>,
    }),
  }],
  hostActions: [{
    needs: api.ask,
    order: 15,
    show: async ({ api }, { hostname }): Promise<Child> =>
      (await api.assistantStatus()).enabled && (
        <a class="button" href={withQuery("/ask", { envoy: hostname })}>
          <Icon svg={sparkles} />
          {t("Ask the assistant")}
        </a>
      ),
  }],
};

/** `ask.js` fills a copy of the template for each question. */
function Conversation({ host }: { host: string | undefined }): Html {
  return (
    <div
      class="conversation"
      data-envoy={host}
      data-thinking={t("Thinking…")}
      data-looked={t("Looked at")}
      data-stopped={t("Stopped.")}
      data-broken={t("The answer broke off.")}
    >
      <div class="exchanges" role="log" aria-label={t("Assistant")} />
      <template>
        <section class="card exchange">
          <header>
            <h2 />
          </header>
          <div class="answer" />
          <p class="refusal" role="alert" hidden />
          <p class="muted doing" />
        </section>
      </template>
      <Card>
        <form class="form">
          <Field label={t("Question")} hint={t("Enter asks. Shift and Enter starts a new line.")}>
            <textarea
              name="question"
              rows={3}
              maxlength={8000}
              required
              autofocus
              placeholder={host ? t("Why did its last run fail?") : t("Which hosts fail, and why?")}
            />
          </Field>
          <div class="buttons">
            <button type="button" name="stop" hidden>{t("Stop answering")}</button>
            <button type="submit" class="primary">{t("Send")}</button>
          </div>
        </form>
      </Card>
    </div>
  );
}
