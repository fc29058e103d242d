import { api } from "../../../../contract/api.ts";
import type { ControlReport, HostFinding } from "../../../../contract/compliance.ts";
import { SECOND } from "../../../../lib/duration.ts";
import {
  Badge,
  Card,
  Chips,
  Empty,
  Host,
  type Html,
  may,
  None,
  number,
  type Page,
  Pager,
  paging,
  path,
  StateBadge,
  Status,
  t,
  Table,
  type View,
} from "../../../console/mod.ts";
import { UploadDialog } from "../../documents/mod.ts";
import { controlState, frameworkPath, Warnings } from "./marks.tsx";

export const controlPage: Page = {
  path: "/compliance/:slug/:control",
  needs: api.getControl,
  async show(visit): Promise<View> {
    const page = paging(visit);
    const { offset, limit } = page;
    const control = await visit.api.getControl({
      slug: visit.param("slug"),
      controlID: visit.param("control"),
      offset,
      limit,
    });
    const { id, framework, scope, hosts, waivers } = control;
    return {
      title: id,
      about: control.title,
      badge: <StateBadge {...controlState(control.status)} />,
      crumbs: [
        { label: t("Compliance"), href: "/compliance" },
        { label: framework.title, href: frameworkPath(framework.slug) },
      ],
      actions: may(api.uploadDocument) && (
        <UploadDialog link={{ framework: framework.slug, control_id: id }} />
      ),
      liveMs: 5 * SECOND,
      body: (
        <>
          <Warnings warnings={control.warnings} />
          <Evidence {...control} />
          {waivers.length > 0 && <Waivers waivers={waivers} />}
          {scope.hosts > 0 && (
            <Card
              title={t("Hosts in scope")}
              aside={
                <span class="muted">
                  {t("{part} of {total}", { part: scope.hosts, total: scope.fleet })}
                </span>
              }
              flush
            >
              <Hosts hosts={hosts} />
              <Pager {...page} total={scope.hosts} />
            </Card>
          )}
        </>
      ),
    };
  },
};

function Evidence({ configcrates, traits, documents = [] }: ControlReport): Html {
  const rows: { kind: string; name: Html; passed?: number; failed?: number; unknown?: number }[] = [
    ...configcrates.map((own) => ({ ...own, kind: t("Configcrate"), name: <b>{own.name}</b> })),
    ...traits.map((own) => ({
      ...own,
      kind: t("Trait check"),
      name: (
        <div class="stack closest">
          <b>{own.name}</b>
          <small>{own.title}</small>
        </div>
      ),
    })),
    ...documents.map(({ id, filename }) => ({
      kind: t("Document"),
      name: <a class="name" href={path`/evidence/${id}`}>{filename}</a>,
    })),
  ];
  const amount = (hosts: number | undefined): Html | string => hosts ? number(hosts) : <None />;
  return (
    <Card title={t("Evidence")} flush>
      <Table
        label={t("Evidence")}
        rows={rows}
        empty={
          <Empty
            title={t("No evidence")}
            text={t(
              "Name this control under compliance: in a configcrate, or link a document to it.",
            )}
          />
        }
        columns={[
          { head: t("Type"), class: "wide muted", cell: ({ kind }) => kind },
          { head: t("Name"), class: "fill", cell: ({ name }) => name },
          { head: t("Passed"), class: "end", cell: ({ passed }) => amount(passed) },
          { head: t("Failed"), class: "end", cell: ({ failed }) => amount(failed) },
          { head: t("No data"), class: "wide end", cell: ({ unknown }) => amount(unknown) },
        ]}
      />
    </Card>
  );
}

function Waivers({ waivers }: Pick<ControlReport, "waivers">): Html {
  return (
    <Card title={t("Waivers")} flush>
      <Table
        label={t("Waivers")}
        rows={waivers}
        columns={[
          { head: t("Hosts"), cell: ({ match }) => <Chips names={match} most={3} /> },
          { head: t("Reason"), class: "fill", cell: ({ reason }) => reason },
          {
            head: t("Approved by"),
            class: "wide",
            cell: ({ approved_by }) => approved_by || <None />,
          },
          {
            head: t("Expires"),
            cell: ({ expires, expired }) => (
              <>{expires ?? t("never")} {expired && <Badge tone="warn">{t("Expired")}</Badge>}</>
            ),
          },
        ]}
      />
    </Card>
  );
}

function Hosts({ hosts }: { hosts: HostFinding[] }): Html {
  const tones = { passed: "good", failed: "bad", unknown: "idle" } as const;
  return (
    <Table
      label={t("Hosts in scope")}
      rows={hosts}
      columns={[
        { head: t("Host"), cell: ({ hostname }) => <Host name={hostname} /> },
        { head: t("Status"), cell: ({ status }) => <Status {...controlState(status)} /> },
        {
          head: t("Evidence"),
          class: "fill",
          cell: ({ evidence }) => (
            <div class="stack closest">
              {evidence.map(({ name, result, detail }) => (
                <span>
                  <Badge tone={tones[result]}>{name}</Badge> {detail}
                </span>
              ))}
            </div>
          ),
        },
      ]}
    />
  );
}
