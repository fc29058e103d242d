import { api } from "../../../../contract/api.ts";
import type { ComplianceDocument } from "../../../../contract/documents.ts";
import { formatBytes } from "../../../../lib/bytes.ts";
import {
  type Action,
  Card,
  Copyable,
  Dialog,
  Empty,
  Facts,
  type Html,
  Input,
  may,
  type Outcome,
  type Page,
  path,
  PostButton,
  Select,
  type State,
  StateBadge,
  t,
  Table,
  Time,
  type View,
} from "../../../console/mod.ts";
import { UploadDialog } from "./upload.tsx";

export function documentState({ deleted_at, replaced_at }: ComplianceDocument): State {
  if (deleted_at) return { label: t("Deleted"), tone: "idle" };
  return replaced_at
    ? { label: t("Superseded"), tone: "idle" }
    : { label: t("In use"), tone: "good" };
}

export const documentPage: Page = {
  path: "/evidence/:id",
  needs: api.getDocument,
  async show(visit): Promise<View> {
    const own = await visit.api.getDocument({ id: visit.param("id") });
    const { id, filename } = own;
    const editable = !own.deleted_at && !own.replaced_at && may(api.linkDocument);
    const frameworks = editable ? (await visit.api.listFrameworks()).frameworks : [];
    const revision = (other: string | undefined): Html | undefined =>
      other ? <a href={path`/evidence/${other}`}>{other}</a> : undefined;
    const link = editable && (
      <Dialog
        label={t("Link a control")}
        look="small"
        title={t("Link a control")}
        action={path`/evidence/${id}/link`}
        submit={t("Save")}
      >
        <Select
          label={t("Framework")}
          name="framework"
          options={frameworks.map(({ slug, title }) => [slug, title])}
        />
        <Input label={t("Control")} name="control" placeholder="ac-1" required />
      </Dialog>
    );
    return {
      title: filename,
      badge: <StateBadge {...documentState(own)} />,
      crumbs: [{ label: t("Evidence"), href: "/evidence" }],
      actions: (
        <>
          {!own.deleted_at && may(api.deleteDocument) && (
            <Dialog
              label={t("Delete")}
              danger
              title={t("Delete {name}?", { name: filename })}
              action={path`/evidence/${id}/delete`}
              submit={t("Delete")}
            >
              <p>{t("It stops being evidence. Its content stays until it is purged.")}</p>
            </Dialog>
          )}
          {may(api.purgeDocument) && (
            <Dialog
              label={t("Purge")}
              danger
              title={t("Purge {name}?", { name: filename })}
              action={path`/evidence/${id}/purge`}
              submit={t("Purge")}
            >
              <p>{t("Its content, description and links are removed for good.")}</p>
            </Dialog>
          )}
          <a class="button" href={path`/api/v1/compliance/docs/${id}/download`}>{t("Download")}</a>
          {editable && <UploadDialog replaces={id} />}
        </>
      ),
      body: (
        <>
          <Card>
            <Facts
              facts={[
                [t("Category"), own.doc_type],
                [t("Type"), own.mime_type],
                [t("Size"), formatBytes(own.size_bytes)],
                ["SHA-256", <Copyable text={own.sha256} />],
                [t("Uploaded"), <Time at={own.uploaded_at} as="full" />],
                [t("By"), own.uploaded_by],
                [t("Earlier revision"), revision(own.replaces_id)],
                [t("Later revision"), revision(own.replaced_by_id)],
              ]}
            />
          </Card>
          <Card title={t("Controls")} aside={link} flush>
            <Table
              label={t("Controls")}
              rows={own.links}
              empty={<Empty title={t("It is evidence for no control")} />}
              columns={[
                { head: t("Framework"), cell: ({ framework }) => framework },
                {
                  head: t("Control"),
                  class: "fill",
                  cell: ({ framework, control_id }) => (
                    <a class="name" href={path`/compliance/${framework}/${control_id}`}>
                      {control_id}
                    </a>
                  ),
                },
                { head: t("By"), class: "wide", cell: ({ linked_by }) => linked_by },
                editable && {
                  head: t("Actions"),
                  unseen: true,
                  class: "end",
                  cell: ({ framework, control_id: control }) => (
                    <PostButton
                      label={t("Unlink")}
                      look="small"
                      action={path`/evidence/${id}/unlink`}
                      values={{ framework, control }}
                    />
                  ),
                },
              ]}
            />
          </Card>
        </>
      ),
    };
  },
};

export const documentActions: Action[] = [{
  path: "/evidence/:id/link",
  needs: api.linkDocument,
  async act({ api, param }, form): Promise<Outcome> {
    await api.linkDocument({
      id: param("id"),
      framework: form.text("framework"),
      control_id: form.text("control"),
    });
    return {};
  },
}, {
  path: "/evidence/:id/unlink",
  needs: api.unlinkDocument,
  async act({ api, param }, form): Promise<Outcome> {
    await api.unlinkDocument({
      id: param("id"),
      framework: form.text("framework"),
      controlID: form.text("control"),
    });
    return {};
  },
}, {
  path: "/evidence/:id/delete",
  needs: api.deleteDocument,
  async act({ api, param }): Promise<Outcome> {
    await api.deleteDocument({ id: param("id") });
    return {};
  },
}, {
  path: "/evidence/:id/purge",
  needs: api.purgeDocument,
  async act({ api, param }): Promise<Outcome> {
    await api.purgeDocument({ id: param("id") });
    return { go: "/evidence" };
  },
}];
