import snowflake from "lucide-static/icons/snowflake.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import type { ConfigStatus } from "../../../../contract/config.ts";
import {
  type Action,
  attempt,
  Badge,
  Banner,
  type Child,
  Dialog,
  type Html,
  Input,
  may,
  type Outcome,
  Output,
  plural,
  PostButton,
  relative,
  sentence,
  t,
  type View,
  type Visit,
} from "../../../console/mod.ts";

/** The heading, tabs and warnings that the configuration's pages share. */
export async function configView(
  visit: Visit,
  draw: (status: ConfigStatus) => Promise<Child>,
): Promise<View> {
  const status = await visit.api.configStatus();
  const tabs = {
    "/config": t("Tree"),
    "/config/publishes": t("Publishes"),
    "/config/search": t("Search"),
    "/config/trace": t("Trace"),
    "/config/orphans": t("Orphans"),
  };
  return {
    title: t("Configuration"),
    badge: <Badge tone="info">{t("Version {n}", { n: status.version })}</Badge>,
    about: [
      plural(status.files, ["{n} file", "{n} files"]),
      t("{matched} of {total} hosts matched", status.envoys),
    ].join(" · "),
    actions: <Buttons {...status} />,
    tabs: Object.entries(tabs).map(([href, label]) => ({
      href,
      label,
      current: href === visit.url.pathname,
    })),
    body: [<Warnings {...status} />, await attempt(() => draw(status))],
  };
}

function Buttons({ freeze_until }: ConfigStatus): Html {
  return (
    <>
      {may(api.reloadConfig) && (
        <Dialog
          label={t("Reload")}
          title={t("Read the live tree again?")}
          action="/config/reload"
          submit={t("Reload")}
        >
          <p>
            {t(
              "Any edit made to live/ on the server becomes a new version, and goes to the hosts.",
            )}
          </p>
        </Dialog>
      )}
      {may(api.freezeConfig) && !freeze_until && (
        <Dialog
          label={t("Freeze")}
          icon={snowflake}
          title={t("Freeze publishes")}
          action="/config/freeze"
          submit={t("Freeze")}
        >
          <p>{t("Nobody can publish meanwhile. A rollback still works.")}</p>
          <Input
            label={t("For how long")}
            name="for"
            value="24h"
            hint={t("Such as 30m, 4h or 7d")}
            required
          />
        </Dialog>
      )}
    </>
  );
}

function Warnings({ healthy, last_error, freeze_until, secrets_problem }: ConfigStatus): Html {
  const lift = may(api.unfreezeConfig) && (
    <PostButton action="/config/unfreeze" label={t("Unfreeze")} look="small" />
  );
  return (
    <>
      {!healthy &&
        [
          <Banner tone="bad">
            {t("The last load failed. Hosts keep the last good version.")}
          </Banner>,
          <Output text={last_error} />,
        ]}
      {secrets_problem && <Banner tone="bad">{sentence(secrets_problem)}</Banner>}
      {freeze_until && (
        <Banner tone="info" action={lift}>
          {t("Publishes are frozen. The freeze ends {when}", { when: relative(freeze_until) })}
        </Banner>
      )}
    </>
  );
}

export const configActions: Action[] = [{
  path: "/config/freeze",
  needs: api.freezeConfig,
  async act({ api }, form): Promise<Outcome> {
    await api.freezeConfig({ freeze_until: form.until("for") });
    return {};
  },
}, {
  path: "/config/unfreeze",
  needs: api.unfreezeConfig,
  async act({ api }): Promise<Outcome> {
    await api.unfreezeConfig();
    return { notice: t("Publishes are allowed again.") };
  },
}, {
  path: "/config/reload",
  needs: api.reloadConfig,
  async act({ api }): Promise<Outcome> {
    return { notice: t("Version {n} is being served.", { n: (await api.reloadConfig()).version }) };
  },
}];
