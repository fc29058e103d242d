import undo from "lucide-static/icons/undo-2.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import type { PublishSummary, VersionDetails } from "../../../../contract/config_history.ts";
import { listSome } from "../../../../lib/text.ts";
import {
  type Action,
  Badge,
  Card,
  Dialog,
  Diff,
  Empty,
  Facts,
  type Html,
  may,
  None,
  type Outcome,
  type Page,
  path,
  plural,
  t,
  Table,
  Time,
  type View,
} from "../../../console/mod.ts";
import { configView } from "./frame.tsx";
import { Reach } from "./rollout.tsx";
import { NothingPublished } from "./tree.tsx";

export const publishesPage: Page = {
  path: "/config/publishes",
  needs: api.listPublishes,
  show: async (visit) => ({
    liveMs: 1000,
    ...await configView(visit, async (status) => {
      const { publishes } = await visit.api.listPublishes({ limit: 100 });
      if (publishes.length === 0) {
        return (
          <Card>
            <NothingPublished />
          </Card>
        );
      }
      const { details } = await visit.api.listVersions();
      return [
        <Reach status={status} />,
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
  async show({ api, param }): Promise<View> {
    const publish = await api.getPublish({ id: param("id") });
    const { details } = await api.listVersions();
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
        diff_summary ? <Diff text={diff_summary} /> : (
          <Card>
            <Empty title={t("There is no diff")} text={listSome(filesOf(publish), 50)} />
          </Card>
        ),
      ],
    };
  },
};

export const rollbackAction: Action = {
  path: "/config/rollback/:version",
  needs: api.rollbackConfig,
  async act({ api, param, caller }): Promise<Outcome> {
    const { rolled_back_to: version, affected_envoys } = await api.rollbackConfig({
      version: param("version"),
      origin: `console:${caller.name}`,
    });
    return {
      go: "/config/publishes",
      notice: plural(affected_envoys, [
        "Rolled back to version {version}, which changes {n} host.",
        "Rolled back to version {version}, which changes {n} hosts.",
      ], { version }),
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
  if (!own || own.digest === versions[0]!.digest || !may(api.rollbackConfig)) return null;
  return (
    <Dialog
      label={t("Roll back to this")}
      icon={undo}
      look={look}
      danger
      title={t("Roll back to version {n}?", { n: own.version })}
      action={path`/config/rollback/${own.version}`}
      submit={t("Roll back")}
    >
      <p>
        {t(
          "Its tree is served again as a new version, and goes to every host at once. What later versions added stays on the hosts, as orphans.",
        )}
      </p>
    </Dialog>
  );
}
