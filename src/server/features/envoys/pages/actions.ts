import { api } from "../../../../contract/api.ts";
import { type Action, type Outcome, plural, t } from "../../../console/mod.ts";

export const envoyActions: Action[] = [{
  path: "/envoys/:host/tags",
  needs: api.setTags,
  async act({ api, param }, form): Promise<Outcome> {
    await api.setTags({
      id: param("host"),
      tags: form.text("tags").split(/[\s,]+/).filter(Boolean),
    });
    return { notice: t("The tags are saved.") };
  },
}, {
  path: "/envoys/:host/maintenance",
  needs: api.setMaintenance,
  async act({ api, param }, form): Promise<Outcome> {
    await api.setMaintenance({ id: param("host"), until: form.until("for") });
    return { notice: t("Maintenance has begun.") };
  },
}, {
  path: "/envoys/:host/end-maintenance",
  needs: api.clearMaintenance,
  async act({ api, param }): Promise<Outcome> {
    await api.clearMaintenance({ id: param("host") });
    return { notice: t("Maintenance has ended.") };
  },
}, {
  path: "/envoys/:host/converge",
  needs: api.updateEnvoy,
  async act({ api, param }): Promise<Outcome> {
    await api.updateEnvoy({ id: param("host") });
    return { notice: t("The envoy was asked to converge.") };
  },
}, {
  path: "/envoys/converge",
  needs: api.updateAllEnvoys,
  async act({ api }): Promise<Outcome> {
    const { count } = await api.updateAllEnvoys();
    return {
      notice: plural(count, [
        "{n} envoy was asked to converge.",
        "{n} envoys were asked to converge.",
      ]),
    };
  },
}, {
  path: "/envoys/:host/revoke",
  needs: api.revokeEnvoy,
  async act({ api, param }): Promise<Outcome> {
    const { hostname: host } = await api.revokeEnvoy({ id: param("host") });
    return { go: "/envoys", notice: t("{host} is revoked.", { host }) };
  },
}];
