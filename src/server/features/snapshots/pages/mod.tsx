import history from "lucide-static/icons/history.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import type { FileSnapshot } from "../../../../contract/file_snapshots.ts";
import { formatBytes } from "../../../../lib/bytes.ts";
import { printable } from "../../../../lib/text.ts";
import {
  attempt,
  Card,
  type Child,
  Dialog,
  Empty,
  Filters,
  type Html,
  Input,
  may,
  None,
  type Outcome,
  Pager,
  type Pages,
  paging,
  path,
  t,
  Table,
  Time,
  type Visit,
} from "../../../console/mod.ts";
import german from "./de.json" with { type: "json" };

export const snapshotsPages: Pages = {
  german,
  hostTabs: [{
    needs: api.listSnapshots,
    order: 40,
    slug: "snapshots",
    label: () => t("Snapshots"),
    still: true,
    async show(visit, { id, connected }): Promise<Child> {
      if (!connected) {
        return (
          <Card>
            <Empty
              icon={history}
              title={t("The envoy is not connected")}
              text={t("Snapshots stay on the host, so only its envoy can list them.")}
            />
          </Card>
        );
      }
      return [
        <Filters submit={t("Search")}>
          <Input
            label={t("File or folder")}
            name="path"
            value={visit.query("path")}
            placeholder="/etc/nginx"
          />
        </Filters>,
        await attempt(() => list(visit, id)),
      ];
    },
  }],
  actions: [{
    path: "/envoys/:host/snapshots/:id/restore",
    needs: api.restoreSnapshot,
    async act({ api, param }): Promise<Outcome> {
      const { snapshot } = await api.restoreSnapshot({ id: param("host"), snapshot: param("id") });
      return { notice: t("{path} is restored.", { path: snapshot.path }) };
    },
  }],
};

async function list(visit: Visit, id: string): Promise<Html> {
  const page = paging(visit);
  const { snapshots, total } = await visit.api.listSnapshots({
    id,
    path: visit.query("path"),
    limit: page.offset + page.limit,
  });
  return (
    <Card flush>
      <Table
        label={t("Snapshots")}
        rows={snapshots.slice(page.offset)}
        empty={
          <Empty
            icon={history}
            title={t("No snapshots")}
            text={t("Before the envoy changes a file, it keeps what the file was.")}
          />
        }
        columns={[
          {
            head: t("File"),
            class: "fill mono",
            cell: (own) => [
              printable(own.path),
              <div class="narrow muted">
                <Time at={own.taken_at} />
              </div>,
            ],
          },
          { head: t("Then changed by"), class: "wide", cell: ({ resource }) => resource },
          {
            head: t("Size"),
            class: "wide end",
            cell: ({ existed, size }) =>
              existed ? formatBytes(size) : <span class="muted">{t("did not exist")}</span>,
          },
          {
            head: t("Mode"),
            class: "wide mono",
            cell: ({ existed, mode }) =>
              existed ? (mode & 0o7777).toString(8).padStart(4, "0") : <None />,
          },
          {
            head: t("When"),
            class: "wide muted",
            cell: ({ taken_at }) => <Time at={taken_at} as="full" />,
          },
          may(api.restoreSnapshot) &&
          {
            head: t("Actions"),
            unseen: true,
            class: "end",
            cell: (own) => <Restore envoyId={id} snapshot={own} />,
          },
        ]}
      />
      <Pager {...page} total={total} />
    </Card>
  );
}

function Restore({ envoyId, snapshot }: { envoyId: string; snapshot: FileSnapshot }): Html {
  return (
    <Dialog
      label={t("Restore")}
      look="small"
      danger
      title={t("Restore this file?")}
      action={path`/envoys/${envoyId}/snapshots/${snapshot.id}/restore`}
      submit={t("Restore")}
    >
      <p>
        <code>{printable(snapshot.path)}</code>
      </p>
      <p>
        {snapshot.existed
          ? t("It is put back as it was.")
          : t("It did not exist then, so it is removed.")}{" "}
        {t("The envoy leaves it so until a new policy or a forced run.")}
      </p>
    </Dialog>
  );
}
