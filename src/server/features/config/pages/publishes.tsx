import { api } from "../../../../contract/api.ts";
import type { PublishSummary, VersionDetails } from "../../../../contract/config_history.ts";
import { listSome } from "../../../../lib/text.ts";
import {
  Badge,
  Card,
  Diff,
  Empty,
  Facts,
  type Html,
  may,
  None,
  type Page,
  path,
  t,
  Table,
  Time,
  type View,
} from "../../../console/mod.ts";
import { configView } from "./frame.tsx";
import { RollbackDialog } from "./rollback.tsx";
import { isUnderWay, Rollout, rolloutOf } from "./rollout.tsx";
import { NothingPublished } from "./tree.tsx";

export const publishesPage: Page = {
  path: "/config/publishes",
  needs: api.listPublishes,
  show: async (visit) => ({
    liveMs: 1000,
    ...await configView(visit, async () => {
      const { publishes } = await visit.api.listPublishes({ limit: 100 });
      if (publishes.length === 0) {
        return (
          <Card>
            <NothingPublished />
          </Card>
        );
      }
      const [{ details }, rollout] = [await visit.api.listVersions(), await rolloutOf(visit)];
      return [
        rollout && <Rollout rollout={rollout} />,
        <Card flush>
          <Table
            label={t("Publishes")}
            rows={publishes}
            columns={[
              {
                head: t("Version"),
                cell: (own) => (
                  <span class="row">
                    <a class="name" href={path`/config/publishes/${own.id}`}>{nameOf(own)}</a>
                    <Marks publish={own} versions={details} />
                  </span>
                ),
              },
              {
                head: t("Files"),
                class: "wide fill mono",
                cell: (own) => listSome(filesOf(own), 3) || <None />,
              },
              { head: t("By"), class: "wide", cell: ({ actor }) => actor },
              {
                head: t("When"),
                class: "muted",
                cell: ({ created_at }) => <Time at={created_at} />,
              },
              may(api.rollbackConfig) &&
              {
                head: t("Actions"),
                unseen: true,
                class: "wide end",
                cell: (own) => <Rollback publish={own} versions={details} look="small" />,
              },
            ]}
          />
        </Card>,
      ];
    }),
  }),
};

export const publishPage: Page = {
  path: "/config/publishes/:id",
  needs: api.getPublish,
  async show(visit): Promise<View> {
    const { api, param } = visit;
    const publish = await api.getPublish({ id: param("id") });
    const { details } = await api.listVersions();
    const rollout = publish.version === null ? undefined : await rolloutOf(visit, publish.version);
    const { actor, operator, origin, created_at, changed_files, removed_files, diff_summary } =
      publish;
    return {
      title: nameOf(publish),
      crumbs: [{ label: t("Configuration"), href: "/config" }, {
        label: t("Publishes"),
        href: "/config/publishes",
      }],
      badge: <Marks publish={publish} versions={details} />,
      actions: <Rollback publish={publish} versions={details} />,
      liveMs: rollout && isUnderWay(rollout) ? 1000 : undefined,
      body: [
        <Card>
          <Facts
            across
            facts={[
              [t("By"), actor === operator ? actor : `${actor} (${operator})`],
              [t("When"), <Time at={created_at} as="full" />],
              [t("From"), <code>{origin}</code>],
              [t("Files changed"), changed_files.length],
              [t("Files removed"), removed_files.length],
            ]}
          />
        </Card>,
        rollout && <Rollout rollout={rollout} />,
        diff_summary ? <Diff text={diff_summary} /> : (
          <Card>
            <Empty title={t("There is no diff")} text={listSome(filesOf(publish), 50)} />
          </Card>
        ),
      ],
    };
  },
};

export function nameOf({ version, id }: PublishSummary): string {
  return version === null ? t("Record {n}", { n: id }) : t("Version {n}", { n: version });
}

export function filesOf({ changed_files, removed_files }: PublishSummary): string[] {
  return [...changed_files, ...removed_files];
}

interface Props {
  publish: PublishSummary;
  /** Newest first. */
  versions: VersionDetails[];
}

function Marks({ publish, versions }: Props): Html {
  // A reload that changes nothing makes a version with no record of its own.
  const served = versions.find(({ publish_id }) => publish_id !== null)?.publish_id === publish.id;
  return (
    <>
      {served && <Badge tone="good">{t("Being served")}</Badge>}
      {publish.kind === "rollback" && <Badge tone="warn">{t("Rollback")}</Badge>}
      {publish.kind === "reload" && <Badge>{t("Reloaded")}</Badge>}
    </>
  );
}

function Rollback({ publish, versions, look }: Props & { look?: string }): Html | null {
  const own = versions.find(({ version }) => version === publish.version);
  if (!own || own.digest === versions[0]!.digest) return null;
  return <RollbackDialog version={own.version} label={t("Roll back to this")} look={look} />;
}
