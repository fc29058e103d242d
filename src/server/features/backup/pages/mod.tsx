import icon from "lucide-static/icons/archive.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import type { ReplicaStatus } from "../../../../contract/backup.ts";
import { formatBytes } from "../../../../lib/bytes.ts";
import { formatDuration, SECOND } from "../../../../lib/duration.ts";
import {
  Banner,
  Card,
  Dialog,
  Empty,
  Facts,
  type Html,
  Input,
  number,
  type Outcome,
  type Pages,
  sentence,
  StateBadge,
  t,
  Table,
  Time,
  type View,
} from "../../../console/mod.ts";
import german from "./de.json" with { type: "json" };

export const backupPages: Pages = {
  german,
  pages: [{
    path: "/backups",
    needs: api.backupStatus,
    nav: { group: "admin", order: 60, label: () => t("Backups"), icon },
    async show(visit): Promise<View> {
      const { snapshots, replica } = await visit.api.backupStatus();
      return {
        title: t("Backups"),
        about: t(
          "A backup holds every key of the fleet. Whoever can read it is root on your hosts.",
        ),
        actions: [
          <a class="button" href={api.downloadBackup.path} download>{t("Download a backup")}</a>,
          <NewSnapshot />,
        ],
        liveMs: 3000,
        body: [
          <ReplicaCard replica={replica} />,
          <Card title={t("Snapshots on the server")} flush>
            <Table
              label={t("Snapshots on the server")}
              rows={snapshots.slice(0, 100)}
              empty={<Empty icon={icon} title={t("No snapshot has been made")} />}
              columns={[
                {
                  head: t("Created"),
                  cell: ({ created_at }) => <Time at={created_at} as="full" />,
                },
                { head: t("Size"), class: "end", cell: ({ size }) => formatBytes(size) },
                { head: t("File"), class: "fill", cell: ({ path }) => <code>{path}</code> },
              ]}
            />
          </Card>,
        ],
      };
    },
  }],
  actions: [{
    path: "/backups/snapshot",
    needs: api.createSnapshot,
    async act({ api }, form): Promise<Outcome> {
      await api.createSnapshot({ recipient: form.optional("recipient") });
      return { notice: t("The snapshot is made.") };
    },
  }],
};

function NewSnapshot(): Html {
  const label = t("Make a snapshot");
  return (
    <Dialog label={label} look="primary" title={label} action="/backups/snapshot" submit={label}>
      <Input
        label={t("Encrypt to")}
        name="recipient"
        placeholder="age1…"
        hint={t("An age recipient. Without one the snapshot is not encrypted.")}
      />
    </Dialog>
  );
}

function ReplicaCard({ replica }: { replica: ReplicaStatus | null }): Html {
  if (!replica) {
    return (
      <Card title={t("Replica")}>
        <p class="muted">
          {t("None is kept. Set backup.url to have each change copied off this machine.")}
        </p>
      </Card>
    );
  }
  const { url, lag_seconds, synced_at, files, files_synced_at, problem } = replica;
  const badge = problem
    ? <StateBadge label={t("Failed")} tone="bad" />
    : <StateBadge label={t("Running")} tone="good" />;
  return (
    <Card title={t("Replica")} aside={badge}>
      <div class="stack">
        {problem && <Banner tone="bad">{sentence(problem)}</Banner>}
        <Facts
          facts={[
            [t("Address"), <code>{url}</code>],
            [t("Behind by at most"), lag_seconds > 0 ? formatDuration(lag_seconds * SECOND) : "0s"],
            [t("Database last whole"), <Time at={synced_at} />],
            [t("Files beside it"), number(files)],
            [t("Files last whole"), <Time at={files_synced_at} />],
          ]}
        />
      </div>
    </Card>
  );
}
