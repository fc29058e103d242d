import files from "lucide-static/icons/files.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import type { Payload, Recipient } from "../../../../contract/swarm_filecast.ts";
import { formatBytes } from "../../../../lib/bytes.ts";
import {
  Badge,
  Card,
  Copyable,
  Dialog,
  Facts,
  Host,
  type Html,
  type Item,
  may,
  Meter,
  None,
  type Outcome,
  type Pages,
  path,
  percent,
  sentence,
  type State,
  Status,
  t,
  Time,
  type View,
  type Visit,
} from "../../../console/mod.ts";
import { crumbsTo, Digest, FirstStep, Listing, swarmFrame } from "../../swarm/mod.ts";
import german from "./de.json" with { type: "json" };

const HOME = "/swarm/filecast";

export const filecastPages: Pages = {
  german,
  pages: [
    { path: HOME, needs: api.listPayloads, show: showList },
    { path: `${HOME}/:sha256`, needs: api.payloadStatus, show: showPayload },
  ],
  actions: [{
    path: `${HOME}/:sha256/revoke`,
    needs: api.revokePayload,
    async act({ api, param }): Promise<Outcome> {
      await api.revokePayload({ sha256: param("sha256") });
      return {};
    },
  }],
  attention: [{
    needs: api.brokenPayloads,
    list: async ({ api }): Promise<Item[]> =>
      (await api.brokenPayloads()).payloads.filter(({ counts }) => counts.failed > 0).slice(0, 3)
        .map(({ name, sha256, reasons }) => ({
          tone: "warn",
          title: t("{name} has not reached every host", { name }),
          detail: sentence(reasons[0]!),
          href: path`/swarm/filecast/${sha256}`,
        })),
  }],
};

async function showList(visit: Visit): Promise<View> {
  const { payloads } = await visit.api.listPayloads({ revoked: true, json: true });
  const empty = (
    <FirstStep
      icon={files}
      title={t("No file has been sent")}
      command="muster swarm filecast distribute FILE --target '*' --dest PATH"
    />
  );
  return await swarmFrame(visit, "filecast", {
    about: t("Files that an admin has sent to many hosts"),
    body: (
      <Listing
        visit={visit}
        label="Filecast"
        rows={payloads}
        empty={empty}
        columns={[
          {
            head: t("Name"),
            class: "fill",
            cell: ({ name, sha256 }) => (
              <a href={path`/swarm/filecast/${sha256}`}>
                <b>{name}</b>
              </a>
            ),
          },
          { head: "SHA-256", class: "wide", cell: ({ sha256 }) => <Digest hex={sha256} /> },
          { head: t("Target"), class: "wide mono", cell: ({ target }) => target },
          { head: t("Size"), class: "wide end", cell: ({ size }) => formatBytes(size) },
          { head: t("Progress"), cell: (own) => <Progress {...own} /> },
          {
            head: t("When"),
            class: "wide end muted",
            cell: (own) => <Time at={own.created_at} />,
          },
        ]}
      />
    ),
  });
}

async function showPayload(visit: Visit): Promise<View> {
  const payload = await visit.api.payloadStatus({ sha256: visit.param("sha256") });
  const { name, sha256, size, revoked } = payload;
  const order = ["failed", "fetching", "pending", "complete", "evicted"];
  const envoys = payload.envoys.toSorted((a, b) => order.indexOf(a.state) - order.indexOf(b.state));
  return {
    title: name,
    crumbs: crumbsTo("Filecast", HOME),
    liveMs: 1000,
    actions: !revoked && may(api.revokePayload) && (
      <Dialog
        label={t("Revoke")}
        danger
        title={t("Revoke {name}?", { name })}
        action={path`/swarm/filecast/${sha256}/revoke`}
        submit={t("Revoke")}
      >
        <p>
          {t("Each host removes it, also from its destination unless it has been changed there.")}
        </p>
      </Dialog>
    ),
    body: [
      <Card>
        <Facts
          facts={[
            [t("Progress"), <Progress {...payload} />],
            [t("Size"), formatBytes(size)],
            [t("Target"), <span class="mono">{payload.target}</span>],
            [t("Destination"), payload.dest ? <span class="mono">{payload.dest}</span> : <None />],
            [
              t("Sent by"),
              <span>
                {payload.created_by}, <Time at={payload.created_at} />
              </span>,
            ],
            ["SHA-256", <Copyable text={sha256} />],
          ]}
        />
      </Card>,
      <Listing
        visit={visit}
        label={t("Hosts")}
        rows={envoys}
        columns={[
          { head: t("Host"), cell: ({ hostname }) => <Host name={hostname} /> },
          { head: t("Status"), cell: (own) => <Status {...stateOf(own, size)} /> },
          {
            head: t("Details"),
            class: "wide fill muted",
            cell: ({ error, dest }) => error ? sentence(error) : dest,
          },
        ]}
      />,
    ],
  };
}

function Progress({ revoked, counts, total }: Payload): Html {
  if (revoked) return <Badge>{t("Revoked")}</Badge>;
  const label = t("{n} of {total} hosts", { n: counts.complete, total });
  const parts = [
    { tone: "good", size: counts.complete },
    { tone: "bad", size: counts.failed },
    { tone: "info", size: counts.fetching },
  ] as const;
  return (
    <span class="row">
      <Meter label={label} total={total} parts={[...parts]} />
      {label}
    </span>
  );
}

function stateOf({ state, bytes, connected }: Recipient, size: number): State {
  if (state === "complete") return { label: t("Delivered"), tone: "good" };
  if (state === "evicted") return { label: t("Removed"), tone: "idle" };
  if (state === "failed") return { label: t("Failed"), tone: "bad" };
  if (!connected) return { label: t("Offline"), tone: "warn" };
  return state === "pending"
    ? { label: t("Waiting"), tone: "idle" }
    : { label: percent(bytes, size), tone: "info", busy: true };
}
