import pulse from "lucide-static/icons/heart-pulse.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import { type CheckResult, type Diagnosis, diagnosisOf } from "../../../../contract/doctor.ts";
import {
  Card,
  type Item,
  may,
  type Pages,
  sentence,
  type State,
  StateBadge,
  Status,
  t,
  Table,
  type View,
  type Visit,
} from "../../../console/mod.ts";
import german from "./de.json" with { type: "json" };
import styles from "./doctor.css" with { type: "text" };

/** The overview hears of these from their own features. */
const TOLD_ELSEWHERE = ["config", "secrets"];

export const doctorPages: Pages = {
  german,
  styles,
  pages: [{
    path: "/health",
    needs: api.doctor,
    nav: { group: "admin", order: 50, label: () => t("Health"), icon: pulse },
    async show(visit): Promise<View> {
      const { status, checks } = await ofTheServer(visit);
      return {
        title: t("Health"),
        about: t("Checks of the server itself. “muster doctor” also checks the fleet."),
        badge: <StateBadge {...overall(status)} />,
        actions: may(api.databaseStats) && <a class="button" href="/database">{t("Database")}</a>,
        liveMs: 10_000,
        body: (
          <Card flush>
            <Table
              label={t("Health")}
              rows={checks}
              columns={[
                { head: t("Check"), cell: ({ name }) => <b>{name}</b> },
                { head: t("Status"), cell: ({ status }) => <Status {...stateOf(status)} /> },
                {
                  head: t("Finding"),
                  class: "fill finding",
                  cell: ({ message }) => sentence(message),
                },
              ]}
            />
          </Card>
        ),
      };
    },
  }],
  attention: [{
    needs: api.doctor,
    list: async (visit): Promise<Item[]> =>
      (await ofTheServer(visit)).checks
        .filter(({ name, status }) => status === "fail" && !TOLD_ELSEWHERE.includes(name))
        .map(({ name, message }) => ({
          tone: "bad",
          title: t("The health check “{name}” fails", { name }),
          detail: sentence(message),
          href: "/health",
        })),
  }],
};

async function ofTheServer({ api }: Visit): Promise<Diagnosis> {
  return diagnosisOf((await api.doctor()).checks.filter(({ scope }) => scope === "server"));
}

function overall(status: Diagnosis["status"]): State {
  if (status === "healthy") return { label: t("Healthy"), tone: "good" };
  if (status === "degraded") return { label: t("Degraded"), tone: "warn" };
  return { label: t("Unhealthy"), tone: "bad" };
}

function stateOf(status: CheckResult["status"]): State {
  const states: Record<typeof status, State> = {
    pass: { label: t("In order"), tone: "good" },
    warn: { label: t("Look into it"), tone: "warn" },
    fail: { label: t("Failed"), tone: "bad" },
    skip: { label: t("Skipped"), tone: "idle" },
  };
  return states[status];
}
