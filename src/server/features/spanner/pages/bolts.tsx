import icon from "lucide-static/icons/wrench.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import type { RosterRow, SpannerStatus } from "../../../../contract/spanner.ts";
import {
  Badge,
  Banner,
  Card,
  Chips,
  Dialog,
  Empty,
  Filters,
  type Html,
  Input,
  type Link,
  may,
  None,
  number,
  type Page,
  Pager,
  paging,
  plural,
  PostButton,
  sentence,
  Status,
  t,
  Table,
  Time,
  type View,
} from "../../../console/mod.ts";
import { boltPath, hostColumns, HostsMeter, StaleBanners, stateOf } from "./marks.tsx";
import { StacksCards } from "./stacks.tsx";

export const boltsPage: Page = {
  path: "/spanner",
  needs: api.spannerStatus,
  nav: { group: "admin", order: 72, label: () => t("Spanner"), icon },
  async show(visit): Promise<View> {
    const status = await visit.api.spannerStatus();
    if (status.membership !== "live") return { title: t("Spanner"), body: <Outside {...status} /> };
    const { roster } = await visit.api.spannerRoster();
    return {
      ...frame(status, "/spanner"),
      actions: may(api.inviteBolt) && <Invite />,
      liveMs: 5000,
      body: (
        <>
          <StaleBanners bolts={status.bolts} />
          {status.problems.map((own) => <Banner tone="warn">{sentence(own)}</Banner>)}
          <Bolts {...status} />
          <StacksCards {...await visit.api.stacksStatus()} />
          <Removed rows={roster.filter((row) => row.status === "revoked")} />
        </>
      ),
    };
  },
};

export const hostsPage: Page = {
  path: "/spanner/hosts",
  needs: api.spannerEnvoys,
  async show(visit): Promise<View> {
    const [{ offset, limit, url }, q] = [paging(visit), visit.query("q")];
    const { envoys, total, bolts } = await visit.api.spannerEnvoys({ q, offset, limit });
    const status = await visit.api.spannerStatus();
    const [host, ...rest] = hostColumns(status.bolts);
    return {
      ...frame(status, "/spanner/hosts"),
      body: (
        <>
          <StaleBanners bolts={bolts} />
          <Filters submit={t("Search")}>
            <Input label={t("Hostname")} name="q" value={q} />
          </Filters>
          <Card flush>
            <Table
              label={t("Hosts")}
              rows={envoys}
              empty={<Empty title={t("No bolt has such a host")} />}
              columns={[host!, {
                head: t("Bolt"),
                cell: ({ bolt_id, stale }) => (
                  <>
                    <a href={boltPath(bolt_id)}>{bolt_id}</a>{" "}
                    {stale && <Badge tone="bad">{t("Stale")}</Badge>}
                  </>
                ),
              }, ...rest]}
            />
            <Pager {...{ url, offset, limit, total }} />
          </Card>
        </>
      ),
    };
  },
};

function frame({ spanner_id, bolts, totals }: SpannerStatus, here: string): Omit<View, "body"> {
  const tab = (label: string, href: string): Link => ({ label, href, current: href === here });
  return {
    title: t("Spanner"),
    badge: <Badge>{spanner_id}</Badge>,
    about: [
      plural(bolts.length, ["{n} bolt", "{n} bolts"]),
      plural(totals.envoy_count, ["{n} host", "{n} hosts"]),
    ].join(", "),
    tabs: [tab(t("Bolts"), "/spanner"), tab(t("Hosts"), "/spanner/hosts")],
  };
}

function Bolts({ bolts }: SpannerStatus): Html {
  return (
    <Card flush>
      <Table
        label={t("Bolts")}
        rows={bolts}
        columns={[
          {
            head: t("Bolt"),
            cell: ({ bolt_id }) => <a class="name" href={boltPath(bolt_id)}>{bolt_id}</a>,
          },
          { head: t("Status"), cell: (bolt) => <Status {...stateOf(bolt)} /> },
          {
            head: t("Last heard"),
            class: "wide",
            cell: ({ self, as_of }) => self ? <None /> : <Time at={as_of} />,
          },
          { head: t("Hosts"), class: "end", cell: ({ envoy_count }) => number(envoy_count) },
          { head: t("Convergence"), class: "wide", cell: (bolt) => <HostsMeter {...bolt} /> },
          {
            head: t("Compliance"),
            class: "end",
            cell: (bolt) => bolt.envoy_count ? `${number(bolt.compliance_percent)}%` : <None />,
          },
          {
            head: t("Patterns"),
            class: "wide fill",
            cell: ({ patterns }) => <Chips names={patterns} most={6} />,
          },
        ]}
      />
    </Card>
  );
}

function Removed({ rows }: { rows: RosterRow[] }): Html | null {
  return rows.length === 0 ? null : (
    <Card title={t("Removed bolts")} flush>
      <Table
        label={t("Removed bolts")}
        rows={rows}
        columns={[
          { head: t("Bolt"), cell: ({ bolt_id }) => bolt_id },
          { head: t("Hostname"), cell: ({ hostname }) => hostname },
          {
            head: t("Removed"),
            class: "fill",
            cell: ({ revoked_at }) =>
              revoked_at ? <Time at={revoked_at} /> : t("With the bolt that admitted it"),
          },
        ]}
      />
    </Card>
  );
}

function Invite(): Html {
  const label = t("Invite a server");
  return (
    <Dialog label={label} title={label} look="primary" action="/spanner/invite" submit={label}>
      <p>
        {t("An invite admits one server, within a day. That server is then trusted like this one.")}
      </p>
    </Dialog>
  );
}

function Outside({ role, membership }: SpannerStatus): Html {
  if (role === "standalone" || membership === "revoked") {
    const removed = membership === "revoked";
    return (
      <Card>
        <Empty
          icon={icon}
          title={removed
            ? t("This bolt was removed from the spanner")
            : t("No spanner is configured")}
          text={removed
            ? t("Set spanner.mode to standalone, or shut it down.")
            : t("With spanner.mode set, several servers share one fleet.")}
        />
      </Card>
    );
  }
  const label = t("Join a spanner");
  return (
    <Card>
      <Empty icon={icon} title={t("This server is not a bolt yet")}>
        {may(api.initSpanner) && (
          <div class="row">
            <PostButton action="/spanner/init" label={t("Found the spanner")} />
            <Dialog label={label} title={label} action="/spanner/join" submit={label}>
              <Input label={t("The inviting bolt's address")} name="from" required />
              <Input label={t("Invite")} name="bundle" required />
            </Dialog>
          </div>
        )}
      </Empty>
    </Card>
  );
}
