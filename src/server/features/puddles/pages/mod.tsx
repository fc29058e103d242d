import fingerprint from "lucide-static/icons/fingerprint-pattern.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import type { PuddleView } from "../../../../contract/swarm_puddle.ts";
import { listSome } from "../../../../lib/text.ts";
import {
  Badge,
  None,
  type Pages,
  sentence,
  type State,
  Status,
  t,
  type View,
} from "../../../console/mod.ts";
import { Digest, FirstStep, Listing, swarmFrame } from "../../swarm/mod.ts";
import german from "./de.json" with { type: "json" };

export const puddlesPages: Pages = {
  german,
  pages: [{
    path: "/swarm/puddles",
    needs: api.puddleFleet,
    async show(visit): Promise<View> {
      const { puddles } = await visit.api.puddleFleet();
      return await swarmFrame(visit, "puddle", {
        about: t("The identities with which people sign what they publish"),
        body: (
          <Listing
            visit={visit}
            label="Puddles"
            rows={puddles}
            empty={
              <FirstStep
                icon={fingerprint}
                title={t("Nobody has a puddle")}
                command="muster-envoy puddle init"
              />
            }
            columns={[
              {
                head: t("Name"),
                cell: ({ owner, session_unlocked }) => (
                  <span class="row">
                    {owner ? <b>{owner}</b> : <None />}
                    {session_unlocked && <Badge tone="info">{t("Unlocked")}</Badge>}
                  </span>
                ),
              },
              {
                head: t("Key"),
                class: "wide",
                cell: (own) => <Digest hex={own.puddle_pubkey} />,
              },
              {
                head: t("Hosts"),
                class: "wide",
                cell: ({ envoys }) =>
                  listSome(envoys.map(({ user, hostname }) => `${user}@${hostname}`), 3),
              },
              { head: t("Health"), cell: (own) => <Status {...healthOf(own)} /> },
              {
                head: t("Reason"),
                class: "wide fill muted",
                cell: ({ health }) => health.reasons.map(sentence).join(" "),
              },
            ]}
          />
        ),
      });
    },
  }],
};

function healthOf({ health: { band } }: PuddleView): State {
  if (band === "healthy") return { label: t("Healthy"), tone: "good" };
  return band === "warning"
    ? { label: t("Warning"), tone: "warn" }
    : { label: t("Degraded"), tone: "bad" };
}
