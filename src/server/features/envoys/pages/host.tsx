import external from "lucide-static/icons/external-link.svg" with { type: "text" };
import refresh from "lucide-static/icons/refresh-cw.svg" with { type: "text" };
import wrench from "lucide-static/icons/wrench.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import type { EnvoyView } from "../../../../contract/envoys.ts";
import { MusterError } from "../../../../lib/errors.ts";
import {
  attempt,
  Banner,
  type Child,
  Dialog,
  hostPath,
  type Html,
  Icon,
  Input,
  may,
  type Page,
  PostButton,
  relative,
  sentence,
  StateBadge,
  t,
  type View,
  type Visit,
} from "../../../console/mod.ts";
import { EnvoyCard } from "./envoy_card.tsx";
import { Conditions, stateOf } from "./marks.tsx";

export const hostPages: Page[] = ["/envoys/:host", "/envoys/:host/:tab"]
  .map((path) => ({ path, needs: api.getEnvoy, show }));

async function show(visit: Visit): Promise<View> {
  const [reference, slug] = [visit.param("host"), visit.param("tab")];
  const envoy = await visit.api.getEnvoy({ id: reference });
  const tabs = visit.parts("hostTabs");
  const tab = tabs.find((own) => own.slug === slug);
  if (slug && !tab) throw new MusterError("notFound", t("There is no page at this address."));
  const added = (kind: "hostCards" | "hostActions"): Promise<Child[]> =>
    Promise.all(visit.parts(kind).map((panel) => attempt(() => panel.show(visit, envoy))));
  const summary = async (): Promise<Html> => {
    const cards = [<EnvoyCard envoy={envoy} />, ...await added("hostCards")].filter(Boolean);
    return (
      <div class="columns">
        {[0, 1].map((side) => <div class="stack">{cards.filter((_, at) => at % 2 === side)}</div>)}
      </div>
    );
  };
  return {
    title: envoy.hostname,
    crumbs: [{ label: t("Envoys"), href: "/envoys" }],
    badge: [<StateBadge {...stateOf(envoy)} />, <Conditions envoy={envoy} />],
    actions: !envoy.revoked &&
      [...await added("hostActions"), <Buttons visit={visit} envoy={envoy} />],
    tabs: [{ slug: "", label: () => t("Summary") }, ...tabs].map((own) => (
      { label: own.label(), href: hostPath(reference, own.slug), current: own.slug === slug }
    )),
    liveMs: tab?.still ? undefined : 2000,
    body: [
      <Banners envoy={envoy} />,
      await (tab ? attempt(() => tab.show(visit, envoy)) : summary()),
    ],
  };
}

function Buttons({ visit: { grafana }, envoy }: { visit: Visit; envoy: EnvoyView }): Html {
  const dashboard = grafana.host_dashboard?.replaceAll(
    "{hostname}",
    encodeURIComponent(envoy.hostname),
  );
  return (
    <>
      {dashboard && (
        <a
          class="button"
          href={`${grafana.url!.replace(/\/+$/, "")}/${dashboard.replace(/^\/+/, "")}`}
        >
          <Icon svg={external} />Grafana
        </a>
      )}
      {may(api.setMaintenance) && !envoy.maintenanceUntil && (
        <Dialog
          label={t("Maintenance")}
          icon={wrench}
          title={t("Put {host} in maintenance", { host: envoy.hostname })}
          action={hostPath(envoy.id, "maintenance")}
          submit={t("Begin maintenance")}
        >
          <p>{t("Its envoy changes nothing meanwhile. Tasks still run.")}</p>
          <Input
            label={t("For how long")}
            name="for"
            value="2h"
            hint={t("Such as 30m, 4h or 7d")}
            required
          />
        </Dialog>
      )}
      {may(api.updateEnvoy) && (
        <PostButton
          action={hostPath(envoy.id, "converge")}
          label={t("Converge now")}
          icon={refresh}
          look="primary"
        />
      )}
    </>
  );
}

function Banners({ envoy }: { envoy: EnvoyView }): Html {
  const { id, revoked, problems, maintenanceUntil, pausedUntil, pauseReason: reason } = envoy;
  const end = may(api.clearMaintenance) && !revoked &&
    <PostButton action={hostPath(id, "end-maintenance")} label={t("End it now")} look="small" />;
  return (
    <>
      {revoked && (
        <Banner tone="idle">
          {t("This envoy is revoked. What follows is the last that it reported.")}
        </Banner>
      )}
      {problems.map((problem) => <Banner tone="bad">{sentence(problem)}</Banner>)}
      {maintenanceUntil && (
        <Banner tone="info" action={end}>
          {t("In maintenance, which ends {when}", { when: relative(maintenanceUntil) })}
        </Banner>
      )}
      {pausedUntil && (
        <Banner tone="info">
          {t("Paused on the host, and resumes {when}: {reason}", {
            when: relative(pausedUntil),
            reason,
          })}
        </Banner>
      )}
    </>
  );
}
