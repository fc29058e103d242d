import drawer from "lucide-static/icons/folder-sync.svg" with { type: "text" };
import box from "lucide-static/icons/folder-lock.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import { FOLDER_KINDS, type FolderKind, type Mesh } from "../../../../contract/swarm_sync.ts";
import { formatBytes } from "../../../../lib/bytes.ts";
import {
  Badge,
  Card,
  Empty,
  Host,
  may,
  number,
  Pager,
  type Pages,
  paging,
  path,
  type State,
  Status,
  t,
  Table,
  Time,
  type View,
  type Visit,
} from "../../../console/mod.ts";
import { crumbsTo, Digest, FirstStep, Listing, swarmFrame } from "../../swarm/mod.ts";
import german from "./de.json" with { type: "json" };

type Copy = Mesh["envoys"][number] & { mesh: Mesh };

export const foldersPages: Pages = {
  german,
  pages: FOLDER_KINDS.flatMap((kind) => [
    { path: `/swarm/${kind}`, needs: api[`${kind}Fleet`], show: (visit) => showFleet(visit, kind) },
    {
      path: `/swarm/${kind}/:id/:user`,
      needs: api[`${kind}Files`],
      show: (visit) => showFiles(visit, kind),
    },
  ]),
};

function titleOf(kind: FolderKind): string {
  return kind === "lockbox" ? "Lockbox" : "Longdrawer";
}

async function showFleet(visit: Visit, kind: FolderKind): Promise<View> {
  const { meshes } = await visit.api[`${kind}Fleet`]();
  const copies = meshes.flatMap((mesh) => mesh.envoys.map((own): Copy => ({ ...own, mesh })));
  const sealed = kind === "lockbox";
  return await swarmFrame(visit, kind, {
    about: sealed
      ? t("Encrypted folders that follow people between their hosts")
      : t("Folders that follow people between their hosts"),
    body: (
      <Listing
        visit={visit}
        label={titleOf(kind)}
        rows={copies}
        empty={
          <FirstStep
            icon={sealed ? box : drawer}
            title={t("No folder is being synced")}
            command="muster-envoy puddle init"
          />
        }
        columns={[
          {
            head: "Puddle",
            cell: ({ mesh }) =>
              mesh.owner ? <b>{mesh.owner}</b> : <Digest hex={mesh.puddle_pubkey} />,
          },
          { head: t("Host"), cell: ({ hostname }) => <Host name={hostname} /> },
          { head: t("User"), class: "wide", cell: ({ user }) => user },
          { head: t("Status"), class: "fill", cell: (own) => <Standing {...own} /> },
          {
            head: sealed ? t("Items") : t("Files"),
            class: "end",
            cell: ({ envoy_id, user, file_count, status }) =>
              may(api[`${kind}Files`]) && status === "online"
                ? <a href={path`/swarm/${kind}/${envoy_id}/${user}`}>{number(file_count)}</a>
                : number(file_count),
          },
          { head: t("Size"), class: "wide end", cell: (own) => formatBytes(own.total_bytes) },
        ]}
      />
    ),
  });
}

/** It does not refresh itself, since each look is audited. */
async function showFiles(visit: Visit, kind: FolderKind): Promise<View> {
  const page = paging(visit);
  const { offset, limit } = page;
  const wanted = { id: visit.param("id"), user: visit.param("user"), offset, limit };
  const { hostname, user, total, files } = await visit.api[`${kind}Files`](wanted);
  const rows = files.map((own) => ({ ...own, name: "id" in own ? own.id : own.path }));
  return {
    title: `${user}@${hostname}`,
    crumbs: crumbsTo(titleOf(kind), `/swarm/${kind}`),
    about: kind === "lockbox" ? t("Names and contents are encrypted.") : undefined,
    body: (
      <Card flush>
        <Table
          label={t("Files")}
          rows={rows}
          empty={<Empty title={t("The folder is empty")} />}
          columns={[
            {
              head: kind === "lockbox" ? t("Id") : t("Path"),
              class: "fill mono",
              cell: ({ name }) => name,
            },
            { head: t("Size"), class: "end", cell: ({ size }) => formatBytes(size) },
            {
              head: t("Modified"),
              class: "wide end muted",
              cell: (own) => <Time at={own.modified_at} />,
            },
          ]}
        />
        <Pager {...page} total={total} />
      </Card>
    ),
  };
}

function Standing(copy: Copy): ReturnType<typeof Status> {
  const { unlocked, conflict_count, problem_count } = copy;
  return (
    <span class="row">
      <Status {...stateOf(copy)} />
      {unlocked && <Badge tone="info">{t("Unlocked")}</Badge>}
      {conflict_count > 0 && (
        <Badge tone="warn">{t("Conflicts: {count}", { count: conflict_count })}</Badge>
      )}
      {problem_count > 0 && (
        <Badge tone="bad">{t("Not synced: {count}", { count: problem_count })}</Badge>
      )}
    </span>
  );
}

function stateOf({ status, state, mesh }: Copy): State {
  if (status === "offline") return { label: t("Offline"), tone: "idle" };
  const resting: State = mesh.envoys.length === 1
    ? { label: t("One copy"), tone: "warn" }
    : mesh.in_sync
    ? { label: t("Up to date"), tone: "good" }
    : { label: t("Differs from another host"), tone: "info" };
  const states: Record<Copy["state"], State> = {
    idle: resting,
    syncing: { label: t("Syncing"), tone: "info", busy: true },
    missing: { label: t("Folder missing"), tone: "bad" },
    held: { label: t("Deletions held"), tone: "warn" },
    failed: { label: t("Failed"), tone: "bad" },
    rekey_pending: { label: t("Retired key"), tone: "warn" },
  };
  return states[state];
}
