import network from "lucide-static/icons/waypoints.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import type { Member } from "../../../../contract/swarm.ts";
import { formatBytes } from "../../../../lib/bytes.ts";
import {
  Card,
  Empty,
  Facts,
  Host,
  None,
  number,
  Pager,
  type Pages,
  paging,
  sentence,
  type State,
  Status,
  t,
  Table,
  type View,
} from "../../../console/mod.ts";
import german from "./de.json" with { type: "json" };
import { swarmFrame } from "./frame.tsx";

export const swarmPages: Pages = {
  german,
  pages: [{
    path: "/swarm",
    needs: api.swarmStatus,
    nav: { group: "fleet", order: 45, label: () => t("Swarm"), icon: network },
    async show(visit): Promise<View> {
      const page = paging(visit);
      const { offset, limit } = page;
      const { total, listening, origin_bytes, envoys } = await visit.api.swarmStatus({
        offset,
        limit,
      });
      return await swarmFrame(visit, "hosts", {
        about: t(
          "Envoys pass content among themselves, and the server sends each piece about once.",
        ),
        body: [
          total > 0 && (
            <Card>
              <Facts
                across
                facts={[
                  [t("In the swarm"), number(total)],
                  [t("Listening"), number(listening)],
                  [t("Sent by the server"), formatBytes(origin_bytes)],
                ]}
              />
            </Card>
          ),
          <Card flush>
            <Table
              label={t("Hosts")}
              rows={envoys}
              empty={
                <Empty
                  icon={network}
                  title={t("No host is in the swarm")}
                  text={t(
                    "Set swarm.enabled, and the gate of a subsystem, in server.yaml. Until then no envoy opens a port.",
                  )}
                />
              }
              columns={[
                { head: t("Host"), cell: ({ hostname }) => <Host name={hostname} /> },
                { head: t("Status"), cell: (own) => <Status {...stateOf(own)} /> },
                {
                  head: t("Address"),
                  class: "wide mono",
                  cell: ({ address }) => address ?? <None />,
                },
                {
                  head: t("Subsystems"),
                  class: "wide fill muted",
                  cell: ({ problem, subsystems }) =>
                    problem ? sentence(problem) : subsystems.join(", "),
                },
                { head: t("Stored"), class: "end", cell: (own) => formatBytes(own.store_bytes) },
              ]}
            />
            <Pager {...page} total={total} />
          </Card>,
        ],
      });
    },
  }],
};

function stateOf({ connected, problem, address }: Member): State {
  if (!connected) return { label: t("Offline"), tone: "idle" };
  if (problem) return { label: t("Failed"), tone: "bad" };
  return address
    ? { label: t("Listening"), tone: "good" }
    : { label: t("Waiting"), tone: "info", busy: true };
}
