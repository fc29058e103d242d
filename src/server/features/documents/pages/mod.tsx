import files from "lucide-static/icons/files.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import { formatBytes } from "../../../../lib/bytes.ts";
import {
  Card,
  Chips,
  Empty,
  may,
  None,
  type Page,
  pageOf,
  Pager,
  type Pages,
  paging,
  path,
  Status,
  t,
  Table,
  Time,
  type View,
} from "../../../console/mod.ts";
import german from "./de.json" with { type: "json" };
import { documentActions, documentPage, documentState } from "./document.tsx";
import script from "./upload.js" with { type: "text" };
import { UploadDialog } from "./upload.tsx";

const listPage: Page = {
  path: "/evidence",
  needs: api.listDocuments,
  nav: { group: "assurance", order: 20, label: () => t("Evidence"), icon: files },
  async show(visit): Promise<View> {
    const [all, page] = [visit.query("all") !== undefined, paging(visit)];
    const { docs } = await visit.api.listDocuments({ all });
    return {
      title: t("Evidence"),
      about: t("Documents that are evidence for controls. They are stored encrypted."),
      actions: may(api.uploadDocument) && <UploadDialog />,
      tabs: [
        { label: t("In use"), href: "/evidence", current: !all },
        { label: t("All"), href: "/evidence?all=1", current: all },
      ],
      body: (
        <Card flush>
          <Table
            label={t("Evidence")}
            rows={pageOf(docs, page)}
            empty={<Empty icon={files} title={t("No document has been uploaded")} />}
            columns={[
              {
                head: t("Name"),
                class: "fill",
                cell: ({ id, filename }) => (
                  <a class="name" href={path`/evidence/${id}`}>{filename}</a>
                ),
              },
              all && { head: t("Status"), cell: (own) => <Status {...documentState(own)} /> },
              { head: t("Category"), class: "wide", cell: ({ doc_type }) => doc_type || <None /> },
              {
                head: t("Controls"),
                class: "fill wide",
                cell: ({ links }) => (
                  <Chips
                    most={3}
                    names={links.map((own) => `${own.framework} ${own.control_id}`)}
                  />
                ),
              },
              {
                head: t("Size"),
                class: "wide end",
                cell: ({ size_bytes }) => formatBytes(size_bytes),
              },
              {
                head: t("Uploaded"),
                class: "end muted",
                cell: ({ uploaded_at }) => <Time at={uploaded_at} />,
              },
            ]}
          />
          <Pager {...page} total={docs.length} />
        </Card>
      ),
    };
  },
};

export const documentsPages: Pages = {
  german,
  script,
  pages: [listPage, documentPage],
  actions: documentActions,
};
