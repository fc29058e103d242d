import icon from "lucide-static/icons/circle-arrow-up.svg" with { type: "text" };
import type { AgentUpdate } from "../../../../contract/agent_updates.ts";
import { api } from "../../../../contract/api.ts";
import {
  Card,
  Dialog,
  Empty,
  Facts,
  Host,
  type Html,
  Input,
  may,
  type Outcome,
  pageOf,
  Pager,
  type Pages,
  type Paging,
  paging,
  PostButton,
  type State,
  StateBadge,
  Status,
  t,
  Table,
  Time,
  type View,
} from "../../../console/mod.ts";
import german from "./de.json" with { type: "json" };

type HostStatus = AgentUpdate["hosts"][number]["status"];
const WORST_FIRST: HostStatus[] = ["failed", "updating", "waiting", "skipped", "updated"];

export const updatesPages: Pages = {
  german,
  pages: [{
    path: "/updates",
    needs: api.getAgentUpdate,
    nav: { group: "admin", order: 80, label: () => t("Envoy updates"), icon },
    async show(visit): Promise<View> {
      const { update } = await visit.api.getAgentUpdate();
      const running = update?.status === "running";
      return {
        title: t("Envoy updates"),
        about: t(
          "A host keeps its build unless the new one checks in. One failure halts the rest.",
        ),
        badge: update && <StateBadge {...stateOf(update.status)} />,
        actions: may(api.startAgentUpdate) &&
          (running ? <PostButton action="/updates/cancel" label={t("Cancel")} /> : <Start />),
        liveMs: 2000,
        body: update ? <Progress update={update} page={paging(visit)} /> : (
          <Card>
            <Empty icon={icon} title={t("No envoy has been updated from here")} />
          </Card>
        ),
      };
    },
  }],
  actions: [{
    path: "/updates/start",
    needs: api.startAgentUpdate,
    async act({ api }, form): Promise<Outcome> {
      await api.startAgentUpdate({ target: form.text("target"), batch: form.number("batch") });
      return {};
    },
  }, {
    path: "/updates/cancel",
    needs: api.cancelAgentUpdate,
    act: ({ api }) => api.cancelAgentUpdate().then(() => ({})),
  }],
};

function Start(): Html {
  const label = t("Update envoys");
  return (
    <Dialog label={label} look="primary" title={label} action="/updates/start" submit={label}>
      <Input label={t("Target")} name="target" placeholder="web-*" required />
      <Input label={t("Batch")} name="batch" placeholder="10" inputmode="numeric" />
    </Dialog>
  );
}

function Progress({ update, page }: { update: AgentUpdate; page: Paging }): Html {
  const { target, operator, created_at, releases, hosts } = update;
  const sorted = WORST_FIRST.flatMap((wanted) => hosts.filter(({ status }) => status === wanted));
  return (
    <>
      <Card>
        <Facts
          across
          facts={[
            [t("Target"), <code>{target}</code>],
            [t("Version"), [...new Set(releases.map(({ version }) => version))].join(", ")],
            [t("By"), operator],
            [t("Started"), <Time at={created_at} />],
          ]}
        />
      </Card>
      <Card flush>
        <Table
          label={t("Hosts")}
          rows={pageOf(sorted, page)}
          columns={[
            { head: t("Host"), cell: ({ hostname }) => <Host name={hostname} /> },
            { head: t("Status"), cell: ({ status }) => <Status {...stateOf(status)} /> },
            { head: t("Reason"), class: "fill", cell: ({ reason }) => reason },
          ]}
        />
        <Pager {...page} total={hosts.length} />
      </Card>
    </>
  );
}

function stateOf(status: AgentUpdate["status"] | HostStatus): State {
  const running: State = { label: t("Running"), tone: "info", busy: true };
  const succeeded: State = { label: t("Succeeded"), tone: "good" };
  const states: Record<typeof status, State> = {
    running,
    updating: running,
    complete: succeeded,
    updated: succeeded,
    halted: { label: t("Aborted"), tone: "bad" },
    failed: { label: t("Failed"), tone: "bad" },
    cancelled: { label: t("Cancelled"), tone: "idle" },
    skipped: { label: t("Skipped"), tone: "idle" },
    waiting: { label: t("Waiting"), tone: "idle" },
  };
  return states[status];
}
