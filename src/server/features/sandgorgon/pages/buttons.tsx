/** What an admin can do with an asset in its present state. */
import { type Asset, type AssetState, MOVES } from "../../../../contract/sandgorgon_assets.ts";
import type { Image } from "../../../../contract/sandgorgon_boot.ts";
import {
  type Child,
  Dialog,
  Field,
  type Html,
  Input,
  PostButton,
  Select,
  t,
} from "../../../console/mod.ts";
import { AssetInputs } from "./fields.tsx";
import { assetPath } from "./frame.ts";

export function assetButtons(asset: Asset, images: Image[]): Child[] {
  const { serial, state, work } = asset;
  const can = (to: AssetState): boolean => !work && MOVES[state].includes(to);
  const dialog = (
    verb: string,
    label: string,
  ): Record<"label" | "submit" | "title" | "action", string> => (
    { label, submit: label, title: `${label}: ${serial}`, action: `${assetPath(asset)}/${verb}` }
  );
  const choices = (wipe: boolean): [string, string][] =>
    images.filter(({ kind }) => (kind === "wipe") === wipe).reverse().map((
      { name },
    ) => [name, name]);
  const confirmation = (
    <Input label={t("Type its serial to confirm")} name="confirm_serial" required />
  );
  return [
    <Dialog {...dialog("edit", t("Edit"))} submit={t("Save")}>
      <AssetInputs asset={asset} />
    </Dialog>,
    !work && state !== "deployed" && (
      <Dialog {...dialog("forget", t("Forget"))} danger>
        <p>{t("Its history goes too. Its certificates and audit entries stay.")}</p>
      </Dialog>
    ),
    can("commissioning") && (
      <Dialog
        {...dialog("commission", t("Commission"))}
        look={state === "imported" ? "primary" : undefined}
      >
        <Select
          label={t("Boot an image to list its disks")}
          name="image"
          hint={t("Redfish lists them without that. No disk is changed.")}
          options={[["", t("No")], ...choices(true)]}
        />
      </Dialog>
    ),
    can("available") && (
      <Dialog {...dialog("return", t("Make available"))} danger={state === "deployed"}>
        <p>{t("Its disks stay as they are. If it has an envoy, that is revoked.")}</p>
        {state === "deployed" && confirmation}
      </Dialog>
    ),
    can("decommissioning") && (
      <Dialog {...dialog("decommission", t("Decommission"))} danger>
        <p>{t("Its envoy is revoked, and all data on these disks is destroyed.")}</p>
        <Field label={t("The serials of all its disks")}>
          <textarea name="disks" rows={3} required>
            {asset.inventory?.disks.map((own) => own.serial).join("\n")}
          </textarea>
        </Field>
        <div class="fields">
          <Select
            label={t("At least")}
            name="minimum"
            options={[["clear", "Clear"], ["purge", "Purge"]]}
          />
          {choices(true).length > 0 && (
            <Select label="Image" name="image" options={choices(true)} />
          )}
        </div>
        <Input label={t("Where the media go")} name="destination" />
        {confirmation}
      </Dialog>
    ),
    can("provisioning") && choices(false).length > 0 && (
      <Dialog {...dialog("provision", t("Provision"))} look="primary" danger>
        <p>{t("What its disk holds is lost.")}</p>
        <div class="fields">
          <Select label="Image" name="image" options={choices(false)} />
          <Input label={t("Hostname")} name="hostname" value={asset.hostname ?? ""} required />
        </div>
        <Input
          label={t("Disk")}
          name="disk"
          placeholder="/dev/sda"
          hint={t("Left empty, the installer chooses.")}
        />
        <Field label={t("SSH keys for root")}>
          <textarea name="ssh_keys" rows={2} />
        </Field>
      </Dialog>
    ),
    work && (
      <Dialog {...dialog("cancel", t("Give up"))} danger>
        <p>
          {t("The asset fails, and its token ends. What the machine has begun is not stopped.")}
        </p>
      </Dialog>
    ),
  ];
}

export function PowerButtons({ asset }: { asset: Asset }): Html {
  const action = `${assetPath(asset)}/power`;
  return (
    <>
      <PostButton action={action} label={t("Is it on?")} look="small" />
      <Dialog
        action={action}
        label={t("Power")}
        look="small"
        title={`${t("Power")}: ${asset.serial}`}
        submit={t("Switch")}
        danger
      >
        <Select
          label={t("Power")}
          name="action"
          options={[["on", t("Switch on")], ["shutdown", t("Ask the system to shut down")], [
            "off",
            t("Cut the power"),
          ], ["cycle", t("Restart by force")]]}
        />
      </Dialog>
    </>
  );
}
