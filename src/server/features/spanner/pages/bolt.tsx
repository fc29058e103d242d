import { api } from "../../../../contract/api.ts";
import type { BoltStatus, ListedRun, OwnedEnvoy } from "../../../../contract/spanner.ts";
import {
  Card,
  Checkbox,
  Chips,
  convergence,
  Dialog,
  Empty,
  Facts,
  type Html,
  may,
  number,
  type Page,
  Pager,
  paging,
  PostButton,
  Select,
  StateBadge,
  Status,
  t,
  Table,
  Time,
  type View,
} from "../../../console/mod.ts";
import { boltPath, hostColumns, StaleBanners, stateOf } from "./marks.tsx";

interface Among {
  bolt: BoltStatus;
  others: BoltStatus[];
}

export const boltPage: Page = {
  path: "/spanner/bolts/:id",
  needs: api.getBolt,
  async show(visit): Promise<View> {
    const [id, { url, offset, limit }] = [visit.param("id"), paging(visit, 25)];
    const [bolt, { envoys, total }, { runs }, { bolts }] = await Promise.all([
      visit.api.getBolt({ id }),
      visit.api.boltEnvoys({ id, offset, limit }),
      visit.api.boltRuns({ id, limit: 10 }),
      visit.api.spannerStatus(),
    ]);
    const among = { bolt, others: bolts.filter(({ pubkey }) => pubkey !== bolt.pubkey) };
    const movable = may(api.reassignEnvoy) && among.others.length > 0;
    return {
      title: bolt.bolt_id,
      crumbs: [{ label: t("Spanner"), href: "/spanner" }],
      badge: <StateBadge {...stateOf(bolt)} />,
      actions: may(api.drainBolt) && <Actions {...among} />,
      body: (
        <>
          <StaleBanners bolts={[bolt]} />
          <About {...bolt} />
          <Card title={t("Hosts")} flush>
            <Table
              label={t("Hosts")}
              rows={envoys}
              empty={<Empty title={t("This bolt has no hosts")} />}
              columns={[
                ...hostColumns(bolts),
                movable && {
                  head: t("Move"),
                  unseen: true,
                  cell: (envoy: OwnedEnvoy) => <Reassign {...among} envoy={envoy} />,
                },
              ]}
            />
            <Pager {...{ url, offset, limit, total }} />
          </Card>
          {runs.length > 0 && <Runs runs={runs} />}
        </>
      ),
    };
  },
};

function About(bolt: BoltStatus): Html {
  return (
    <Card>
      <div class="stack">
        <Facts
          across
          facts={[
            [t("Converged"), number(bolt.converged)],
            [t("Relapsed"), number(bolt.relapsed)],
            [t("Diverged"), number(bolt.diverged)],
            [t("Degraded"), number(bolt.degraded)],
            [t("Failed"), number(bolt.failed)],
            [t("Offline"), number(bolt.offline)],
            [t("No data"), number(bolt.no_data)],
          ]}
        />
        <Facts
          facts={[
            [t("Address"), <code>{bolt.address}</code>],
            [t("Patterns"), <Chips names={bolt.patterns} />],
            [t("Version"), number(bolt.config_version)],
            [t("Latency"), bolt.latency_ms ? `${number(bolt.latency_ms)} ms` : ""],
            [t("Public key"), <code>{bolt.pubkey}</code>],
          ]}
        />
      </div>
    </Card>
  );
}

function Runs({ runs }: { runs: ListedRun[] }): Html {
  return (
    <Card title={t("Runs")} flush>
      <Table
        label={t("Runs")}
        rows={runs}
        columns={[
          { head: t("Host"), cell: ({ hostname }) => hostname },
          { head: t("Status"), cell: ({ status }) => <Status {...convergence(status)} /> },
          { head: t("When"), class: "fill", cell: (run) => <Time at={run.received_at} /> },
          { head: t("Changed"), class: "wide end", cell: ({ changed }) => number(changed) },
          { head: t("Failed"), class: "wide end", cell: ({ failed }) => number(failed) },
        ]}
      />
    </Card>
  );
}

function Actions({ bolt, others }: Among): Html {
  const at = (verb: string): string => `${boltPath(bolt.bolt_id)}/${verb}`;
  const [drain, remove] = [t("Drain"), t("Remove")];
  const target = <Target others={others} byPattern />;
  return (
    <>
      <PostButton action={at("push")} label={t("Converge now")} />
      {others.length > 0 && (
        <>
          <Dialog label={drain} title={drain} action={at("drain")} submit={drain} danger>
            <p>{t("Every host moves to another bolt, with its id, tags and traits.")}</p>
            {target}
          </Dialog>
          <Dialog label={remove} title={remove} action={at("remove")} submit={remove} danger>
            <p>{t("The bolt is drained, and then revoked for good.")}</p>
            {target}
            <Checkbox name="force" label={t("It is lost: revoke it, and move nothing")} />
          </Dialog>
        </>
      )}
    </>
  );
}

function Reassign({ bolt, others, envoy }: Among & { envoy: OwnedEnvoy }): Html {
  return (
    <Dialog
      label={t("Move")}
      look="small"
      title={envoy.hostname}
      action={`${boltPath(bolt.bolt_id)}/reassign`}
      values={{ envoy: envoy.id }}
      submit={t("Move")}
    >
      <Target others={others} />
    </Dialog>
  );
}

function Target({ others, byPattern }: { others: BoltStatus[]; byPattern?: boolean }): Html {
  const named = others.map(({ bolt_id }) => [bolt_id, bolt_id] as const);
  const options = byPattern ? [["", t("By the other bolts' patterns")] as const, ...named] : named;
  return <Select label={t("New bolt")} name="to" options={options} />;
}
