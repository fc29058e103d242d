import bell from "lucide-static/icons/bell.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import { MusterError } from "../../../../lib/errors.ts";
import {
  type Form,
  type Item,
  type Outcome,
  type Pages,
  plural,
  sentence,
  t,
  type View,
} from "../../../console/mod.ts";
import { Conditions } from "./conditions.tsx";
import german from "./de.json" with { type: "json" };
import { Deliveries } from "./deliveries.tsx";
import { Targets } from "./targets.tsx";

export const notificationsPages: Pages = {
  german,
  pages: [{
    path: "/notifications",
    needs: api.listNotificationTargets,
    nav: { group: "admin", order: 35, label: () => t("Notifications"), icon: bell },
    async show(visit): Promise<View> {
      const { targets } = await visit.api.listNotificationTargets();
      return {
        title: t("Notifications"),
        about: t("Who is told when something is wrong"),
        liveMs: 3000,
        body: [
          <Targets targets={targets} icon={bell} />,
          <Conditions {...await visit.api.listConditions({ limit: 10 })} />,
          await Deliveries(visit, targets),
        ],
      };
    },
  }],
  actions: [{
    path: "/notifications/targets/:name/test",
    needs: api.testNotificationTarget,
    async act({ api, param }): Promise<Outcome> {
      const { name, error } = await api.testNotificationTarget({ name: param("name") });
      if (error) throw new MusterError("unavailable", error);
      return { notice: t("{name} accepted the test.", { name }) };
    },
  }, {
    path: "/notifications/retry",
    needs: api.retryDeliveries,
    async act({ api }, form): Promise<Outcome> {
      const { count } = await api.retryDeliveries(chosen(form));
      return {
        notice: plural(count, [
          "{n} delivery is queued again.",
          "{n} deliveries are queued again.",
        ]),
      };
    },
  }, {
    path: "/notifications/discard",
    needs: api.discardDeliveries,
    async act({ api }, form): Promise<Outcome> {
      await api.discardDeliveries(chosen(form));
      return {};
    },
  }],
  attention: [{
    needs: api.listNotificationTargets,
    async list({ api }): Promise<Item[]> {
      const { targets } = await api.listNotificationTargets();
      return targets.filter(({ last_error, failed }) => last_error || failed > 0).slice(0, 3)
        .map(({ name, last_error }) => ({
          tone: "warn",
          title: t("Notifications have not reached {name}", { name }),
          detail: last_error && sentence(last_error),
          href: "/notifications",
        }));
    },
  }],
};

function chosen(form: Form): { ids?: number[] } {
  const id = form.number("id");
  return id === undefined ? {} : { ids: [id] };
}
