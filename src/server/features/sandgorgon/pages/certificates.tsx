import seal from "lucide-static/icons/badge-check.svg" with { type: "text" };
import type { Category } from "../../../../contract/sandgorgon_disks.ts";
import {
  Badge,
  Card,
  Copyable,
  Empty,
  Facts,
  Filters,
  type Html,
  Input,
  None,
  number,
  Pager,
  paging,
  path,
  t,
  Table,
  Time,
  type View,
  type Visit,
} from "../../../console/mod.ts";
import { WipedDisks } from "./disks.tsx";
import { framed, HOME } from "./frame.ts";

export const CERTIFICATES = `${HOME}/certificates`;

function CategoryBadge({ category }: { category: Category }): Html {
  return category === "purge" ? <Badge tone="good">Purge</Badge> : <Badge tone="info">Clear</Badge>;
}

export async function showCertificates(visit: Visit): Promise<View> {
  const [q, { url, ...page }] = [visit.query("q"), paging(visit)];
  const { certificates, total } = await visit.api.listWipeCertificates({ q, ...page });
  return {
    ...framed(CERTIFICATES),
    about: t("Signed once every disk of a machine has been sanitized and read back"),
    body: [
      <Filters submit={t("Search")}>
        <Input label={t("Serial of a machine or a disk")} name="q" type="search" value={q} />
      </Filters>,
      <Card flush>
        <Table
          label={t("Wipe certificates")}
          rows={certificates}
          empty={<Empty icon={seal} title={t("There is no such certificate")} />}
          columns={[
            {
              head: t("Serial"),
              cell: ({ id, asset }) => (
                <a class="name" href={path`/sandgorgon/certificates/${id}`}>{asset.serial}</a>
              ),
            },
            { head: t("Category"), cell: ({ category }) => <CategoryBadge category={category} /> },
            { head: t("Model"), class: "wide fill", cell: ({ asset }) => asset.model || <None /> },
            { head: t("Disks"), class: "wide end", cell: ({ disks }) => number(disks.length) },
            { head: t("By"), class: "wide", cell: ({ ordered_by }) => ordered_by },
            {
              head: t("When"),
              class: "wide end muted",
              cell: ({ issued_at }) => <Time at={issued_at} as="full" />,
            },
          ]}
        />
        <Pager url={url} {...page} total={total} />
      </Card>,
    ],
  };
}

export async function showCertificate({ api, param }: Visit): Promise<View> {
  const { id, asset, ...own } = await api.getWipeCertificate({ id: param("id") });
  const address = path`/api/v1/sandgorgon/certificates/${id}`;
  return {
    title: asset.serial,
    crumbs: [{ label: t("Bare metal"), href: HOME }, {
      label: t("Wipe certificates"),
      href: CERTIFICATES,
    }],
    badge: <CategoryBadge category={own.category} />,
    about: own.standard,
    actions: [
      <a class="button" href={address} download={`certificate-${id}.json`}>JSON</a>,
      <a class="button primary" href={`${address}/html`}>{t("Printable certificate")}</a>,
    ],
    body: [
      <Card title={t("Disks")} flush>
        <WipedDisks disks={own.disks} />
      </Card>,
      <Card>
        <Facts
          facts={[
            [t("Model"), `${asset.manufacturer} ${asset.model}`.trim()],
            [t("Hostname"), asset.hostname],
            [t("Location"), asset.location],
            [t("Where the media go"), own.destination],
            [t("By"), `${own.ordered_by}, ${own.tool}`],
            [t("When"), <Time at={own.issued_at} as="full" />],
            [t("Public key"), <Copyable text={own.public_key} />],
          ]}
        />
      </Card>,
    ],
  };
}
