import { api } from "../../../../contract/api.ts";
import {
  type Action,
  Card,
  type Child,
  Copyable,
  Dialog,
  Empty,
  Field,
  Input,
  may,
  type Outcome,
  path,
  t,
  Table,
  Time,
  type Visit,
} from "../../../console/mod.ts";

export const keyActions: Action[] = [{
  path: "/swarm/s3-keys",
  needs: api.createS3Credential,
  async act({ api }, form): Promise<Outcome> {
    const made = await api.createS3Credential({
      name: form.text("name"),
      scope: form.text("scope"),
    });
    return {
      title: t("The secret is shown only now"),
      show: [
        <Field label="AWS_ACCESS_KEY_ID">
          <Copyable text={made.access_key_id} />
        </Field>,
        <Field label="AWS_SECRET_ACCESS_KEY">
          <Copyable text={made.secret_access_key} />
        </Field>,
      ],
    };
  },
}, {
  path: "/swarm/s3-keys/:id/revoke",
  needs: api.revokeS3Credential,
  async act({ api, param }): Promise<Outcome> {
    await api.revokeS3Credential({ access_key_id: param("id") });
    return {};
  },
}];

/** Nothing for those who may not see the keys, or while the secrets are kept elsewhere. */
export async function keysCard(visit: Visit): Promise<Child> {
  const listed = may(api.listS3Credentials) &&
    await visit.api.listS3Credentials().catch(() => false as const);
  if (!listed) return null;
  const create = (
    <Dialog
      label={t("New key")}
      look="small"
      title={t("New key")}
      action="/swarm/s3-keys"
      submit={t("Create")}
    >
      <Input label={t("Name")} name="name" required maxlength={100} />
      <Input
        label={t("Scope")}
        name="scope"
        required
        value="read"
        hint="read, write, write:app-*"
      />
    </Dialog>
  );
  return (
    <Card title={t("S3 keys")} aside={create} flush>
      <Table
        label={t("S3 keys")}
        rows={listed.credentials}
        empty={<Empty title={t("With a key, S3 tools can read and publish artifacts")} />}
        columns={[
          { head: t("Name"), class: "fill", cell: ({ name }) => <b>{name}</b> },
          { head: t("Key"), class: "wide mono", cell: (own) => own.access_key_id },
          { head: t("Scope"), class: "wide mono", cell: ({ scope }) => scope },
          { head: t("Created"), class: "wide muted", cell: (own) => <Time at={own.created_at} /> },
          {
            head: t("Revoke"),
            unseen: true,
            class: "end",
            cell: ({ name, access_key_id }) => (
              <Dialog
                label={t("Revoke")}
                look="small"
                danger
                title={t("Revoke {name}?", { name })}
                action={path`/swarm/s3-keys/${access_key_id}/revoke`}
                submit={t("Revoke")}
              />
            ),
          },
        ]}
      />
    </Card>
  );
}
