import disc from "lucide-static/icons/disc.svg" with { type: "text" };
import plus from "lucide-static/icons/plus.svg" with { type: "text" };
import { api } from "../../../../contract/api.ts";
import { type Image, IMAGE_KINDS, type ImagePart } from "../../../../contract/sandgorgon_boot.ts";
import { formatBytes } from "../../../../lib/bytes.ts";
import {
  type Action,
  Card,
  Copyable,
  Dialog,
  Empty,
  Field,
  type Html,
  Input,
  may,
  type Outcome,
  path,
  Segments,
  Select,
  t,
  Table,
  Time,
  type View,
  type Visit,
  withQuery,
} from "../../../console/mod.ts";
import { framed, HOME } from "./frame.ts";

export const IMAGES = `${HOME}/images`;

function kindName(kind: Image["kind"]): string {
  return {
    preseed: "Debian preseed",
    autoinstall: "Ubuntu autoinstall",
    kickstart: "Kickstart",
    wipe: t("Wipe image"),
  }[kind];
}

export async function showImages(visit: Visit): Promise<View> {
  const { images } = await visit.api.listImages();
  const format = visit.query("format") === "isc" ? "isc" : "dnsmasq";
  const dhcp = await (await visit.api.dhcpConfig({ format })).text();
  const formats = Object.entries({ dnsmasq: "dnsmasq", isc: "ISC dhcpd" }).map(([own, label]) => (
    { label, href: withQuery(IMAGES, { format: own }), current: own === format }
  ));
  return {
    ...framed(IMAGES),
    about: t("What machines boot, and how they find it"),
    actions: may(api.registerImage) && <RegisterDialog />,
    body: [
      <Card flush>
        <Table
          label={t("Images")}
          rows={images}
          empty={<Empty icon={disc} title={t("No image is registered")} />}
          columns={[
            { head: t("Name"), cell: ({ name }) => <b>{name}</b> },
            {
              head: t("Type"),
              class: "wide",
              cell: ({ kind, arch }) => `${kindName(kind)}, ${arch}`,
            },
            {
              head: t("File"),
              class: "wide fill mono",
              cell: ({ kernel, initrd, iso }) =>
                [kernel, initrd, iso ?? []].flat().map((own) => (
                  <p title={own.sha256}>{own.path}</p>
                )),
            },
            {
              head: t("Size"),
              class: "wide end",
              cell: ({ kernel, initrd, iso }) =>
                formatBytes(kernel.size + initrd.size + (iso?.size ?? 0)),
            },
            {
              head: t("When"),
              class: "wide end muted",
              cell: (own) => <Time at={own.created_at} />,
            },
            may(api.deregisterImage) && {
              head: t("Deregister"),
              unseen: true,
              class: "end",
              cell: ({ id, name }) => (
                <Dialog
                  label={t("Deregister")}
                  look="small"
                  title={`${t("Deregister")}: ${name}`}
                  action={path`/sandgorgon/images/${id}/remove`}
                  submit={t("Deregister")}
                  danger
                >
                  <p>{t("Its files are kept.")}</p>
                </Dialog>
              ),
            },
          ]}
        />
      </Card>,
      <Card title="DHCP" aside={<Segments label="DHCP" links={formats} />}>
        <div class="stack">
          <p class="muted">
            {t(
              "Add these lines to the DHCP server of the machines' network. They never need making again.",
            )}
          </p>
          <Copyable text={dhcp.trimEnd()} />
        </div>
      </Card>,
    ],
  };
}

function RegisterDialog(): Html {
  const file = (part: ImagePart, label: string): Html => (
    <div class="fields">
      <Input label={label} name={part} required={part !== "iso"} />
      <Input label={`${label}: SHA-256`} name={`${part}_sha256`} required={part !== "iso"} />
    </div>
  );
  return (
    <Dialog
      label={t("Register an image")}
      icon={plus}
      look="primary"
      title={t("Register an image")}
      action={`${IMAGES}/add`}
      submit={t("Save")}
    >
      <p class="muted">
        {t("Paths start at the server's folder of images. Only Ubuntu needs an ISO.")}
      </p>
      <div class="fields">
        <Input label={t("Name")} name="name" required />
        <Select
          label={t("Type")}
          name="kind"
          options={IMAGE_KINDS.map((own) => [own, kindName(own)])}
        />
        <Select
          label={t("Platform")}
          name="arch"
          options={[["amd64", "amd64"], ["arm64", "arm64"]]}
        />
      </div>
      {file("kernel", "Kernel")}
      {file("initrd", "initrd")}
      {file("iso", "ISO")}
      <div class="fields">
        <Input label={t("Package mirror")} name="mirror" type="url" />
        <Input label={t("Kernel arguments")} name="kernel_args" />
      </div>
      <Field label={t("Your own answers for the installer")}>
        <textarea name="answers" rows={2} />
      </Field>
    </Dialog>
  );
}

export const imageActions: Action[] = [{
  path: `${IMAGES}/add`,
  needs: api.registerImage,
  async act({ api }, form): Promise<Outcome> {
    const file = (part: ImagePart): { path: string; sha256: string } => ({
      path: form.text(part),
      sha256: form.text(`${part}_sha256`),
    });
    await api.registerImage({
      name: form.text("name"),
      kind: form.text("kind") as Image["kind"],
      arch: form.optional("arch") as Image["arch"],
      kernel: file("kernel"),
      initrd: file("initrd"),
      iso: form.optional("iso") ? file("iso") : undefined,
      mirror: form.text("mirror"),
      kernel_args: form.text("kernel_args"),
      answers: form.exact("answers"),
    });
    return {};
  },
}, {
  path: `${IMAGES}/:id/remove`,
  needs: api.deregisterImage,
  act: ({ api, param }): Promise<Outcome> =>
    api.deregisterImage({ id: param("id") }).then(() => ({})),
}];
