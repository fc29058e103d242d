import icon from "lucide-static/icons/server.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import type { PeerStatus } from "../../../../contract/peers.ts";
import { hasStatus, STATUS } from "../../../../lib/errors.ts";
import {
  Banner,
  Card,
  Dialog,
  Empty,
  Facts,
  type Html,
  type Item,
  may,
  None,
  number,
  type Outcome,
  type Pages,
  sentence,
  type State,
  StateBadge,
  Status,
  t,
  Table,
  Time,
  type View,
  type Visit,
} from "../../../console/mod.ts";
import german from "./de.json" with { type: "json" };

export const peersPages: Pages = {
  german,
  pages: [{
    path: "/peers",
    needs: api.peerStatus,
    nav: { group: "admin", order: 70, label: () => t("Peers"), icon },
    async show(visit): Promise<View> {
      const status = await statusOf(visit);
      return {
        title: t("Peers"),
        badge: status && <StateBadge {...stateOf(status.role)} />,
        actions: status?.role === "peer" && may(api.promotePeer) && <Promote />,
        liveMs: status && 3000,
        body: status ? <Standing {...status} /> : (
          <Card>
            <Empty
              icon={icon}
              title={t("This server has no standby")}
              text={t("List one in peers.servers, and it can take this one's place.")}
            />
          </Card>
        ),
      };
    },
  }],
  actions: [{
    path: "/peers/promote",
    needs: api.promotePeer,
    async act({ api }): Promise<Outcome> {
      await api.promotePeer();
      return { notice: t("This server is now the primary.") };
    },
  }],
  attention: [{
    needs: api.peerStatus,
    list: async (visit): Promise<Item[]> =>
      (await statusOf(visit))?.role !== "peer" ? [] : [{
        tone: "info",
        title: t("This server is a standby"),
        detail: t("It shows a copy, in which hosts seem offline, and changes nothing."),
        href: "/peers",
      }],
  }],
};

function statusOf({ api }: Visit): Promise<PeerStatus | undefined> {
  return api.peerStatus().catch((error) => {
    if (!hasStatus(error, STATUS.notFound)) throw error;
    return undefined;
  });
}

function Promote(): Html {
  const label = t("Make it the primary");
  return (
    <Dialog label={label} title={label} danger action="/peers/promote" submit={label}>
      <p>{t("Hosts move to this server. Tasks, workflows and rollouts under way are given up.")}</p>
    </Dialog>
  );
}

function Standing(status: PeerStatus): Html {
  const standby = status.role === "peer";
  return (
    <>
      {status.problem && <Banner tone="bad">{sentence(status.problem)}</Banner>}
      <Card title={t("This server")}>
        <Facts
          facts={[
            [t("Primary"), status.primary_address && <code>{status.primary_address}</code>],
            [t("Version"), number(status.config_version)],
            [t("Last synced"), standby && <Time at={status.last_sync_at} />],
            [t("Files synced"), standby && number(status.files_synced)],
            [t("Set aside"), status.set_aside && <code>{status.set_aside}</code>],
            [t("Public key"), <code>{status.public_key}</code>],
          ]}
        />
      </Card>
      <Card flush>
        <Table
          label={t("Peers")}
          rows={status.peers}
          columns={[
            { head: t("Address"), cell: ({ addr }) => <code>{addr}</code> },
            { head: t("Status"), cell: ({ role }) => <Status {...stateOf(role)} /> },
            { head: t("Version"), cell: ({ config_version }) => config_version ?? <None /> },
            {
              head: t("Last synced"),
              cell: ({ role, last_sync_at }) =>
                role === "peer" ? <Time at={last_sync_at} /> : <None />,
            },
            { head: t("Problem"), class: "fill", cell: ({ problem }) => problem || <None /> },
          ]}
        />
      </Card>
    </>
  );
}

function stateOf(role: PeerStatus["role"] | null): State {
  if (role === "primary") return { label: t("Primary"), tone: "good" };
  return role ? { label: t("Standby"), tone: "info" } : { label: t("Offline"), tone: "bad" };
}
