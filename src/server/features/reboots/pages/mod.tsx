import { api } from "../../../../contract/api.ts";
import type { Reboot } from "../../../../contract/reboots.ts";
import { listSome } from "../../../../lib/text.ts";
import {
  Banner,
  Card,
  type Child,
  Dialog,
  Facts,
  hostPath,
  type Item,
  may,
  type Outcome,
  type Pages,
  plural,
  sentence,
  t,
  Time,
} from "../../../console/mod.ts";
import german from "./de.json" with { type: "json" };

export const rebootsPages: Pages = {
  german,
  hostCards: [{
    needs: api.listReboots,
    // First, since it is there only while something is happening, and the overview links to it.
    order: 5,
    async show(visit, { id, hostname: host }): Promise<Child> {
      const own = (await visit.api.listReboots()).reboots.find(({ envoy_id }) => envoy_id === id);
      const release = may(api.releaseReboot) && (
        <Dialog
          label={t("Release")}
          look="small"
          danger
          title={t("Take {host} out of the reboot queue?", { host })}
          action={hostPath(id, "release-reboot")}
          submit={t("Release")}
        >
          <p>{t("The next host of its group may then reboot.")}</p>
        </Dialog>
      );
      return own && (
        <Card title={t("Reboot")} aside={release}>
          {own.problem && <Banner tone="warn">{sentence(own.problem)}</Banner>}
          <Facts
            facts={[
              [t("Status"), phaseOf(own)],
              [t("Reason"), own.reason],
              [t("Since"), <Time at={own.granted_at ?? own.asked_at} />],
            ]}
          />
        </Card>
      );
    },
  }],
  actions: [{
    path: "/envoys/:host/release-reboot",
    needs: api.releaseReboot,
    async act({ api, param }): Promise<Outcome> {
      await api.releaseReboot({ id: param("host") });
      return {};
    },
  }],
  attention: [{
    needs: api.listReboots,
    async list({ api }): Promise<Item[]> {
      const { reboots } = await api.listReboots();
      const items = reboots.filter(({ problem }) => problem).slice(0, 3).map((
        { hostname: host, problem },
      ): Item => (
        {
          tone: "warn",
          title: t("{host} holds up reboots", { host }),
          detail: sentence(problem),
          href: hostPath(host),
        }
      ));
      const names = reboots.map(({ hostname }) => hostname);
      if (names.length === 0) return items;
      const title = plural(names.length, [
        "{n} host is rebooting or waits to",
        "{n} hosts are rebooting or wait to",
      ]);
      return [...items, {
        tone: "info",
        title,
        detail: listSome(names),
        href: hostPath(names[0]!),
      }];
    },
  }],
};

function phaseOf({ phase }: Reboot): string {
  return {
    waiting: t("Waiting"),
    rebooting: t("Rebooting"),
    returned: t("Back, and being checked"),
  }[phase];
}
