import icon from "lucide-static/icons/badge-check.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import { LICENSE_STAGES } from "../../../../contract/license.ts";
import {
  Banner,
  Card,
  Copyable,
  Facts,
  number,
  type Pages,
  type State,
  StateBadge,
  t,
  type View,
} from "../../../console/mod.ts";
import german from "./de.json" with { type: "json" };

export const licensePages: Pages = {
  german,
  pages: [{
    path: "/license",
    needs: api.getLicense,
    nav: { group: "admin", order: 90, label: () => t("Licence"), icon },
    async show({ api }): Promise<View> {
      const status = await api.getLicense();
      const { stage, license, active_envoys: n, max_envoys: total, machine_fingerprint } = status;
      return {
        title: t("Licence"),
        badge: <StateBadge {...stateOf(stage)} />,
        about: !status.expires_at && t("Without a licence file the tier is free, with no cap."),
        body: [
          stage >= LICENSE_STAGES.atCap && (
            <Banner tone="bad">{t("No new host can enrol. The fleet is managed as ever.")}</Banner>
          ),
          ...status.problems.map((problem) => <Banner tone="warn">{problem}</Banner>),
          <Card>
            <Facts
              facts={[
                [t("Tier"), license.tier ?? "free"],
                [t("Hosts"), total > 0 ? t("{n} of {total}", { n, total }) : number(n)],
                [t("Customer"), license.customer_name],
                [t("Customer number"), license.customer_id],
                [t("Licence number"), license.license_id],
                [t("Issued"), license.issued_at],
                [t("Expires"), status.expires_at],
                [t("Days left"), status.expires_at && number(status.days_remaining)],
              ]}
            />
          </Card>,
          machine_fingerprint && (
            <Card title={t("This machine's fingerprint")}>
              <Copyable text={machine_fingerprint} />
            </Card>
          ),
        ],
      };
    },
  }],
};

function stateOf(stage: number): State {
  const states: State[] = [
    { label: t("Valid"), tone: "good" },
    { label: t("Ends soon"), tone: "warn" },
    { label: t("At its cap"), tone: "warn" },
    { label: t("Expired"), tone: "bad" },
  ];
  return states[stage]!;
}
