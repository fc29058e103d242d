import type { Asset, AssetFields } from "../../../../contract/sandgorgon_assets.ts";
import { splitMacs } from "../../../../lib/mac.ts";
import { type Form, type Html, Input, Select, t } from "../../../console/mod.ts";
import { itemsOf } from "./frame.ts";

/** For a new asset, or one to change. */
export function AssetInputs({ asset }: { asset?: Asset }): Html {
  return (
    <>
      <div class="fields">
        <Input label={t("Serial")} name="serial" value={asset?.serial} required />
        <Input label={t("Location")} name="location" value={asset?.location} />
      </div>
      <div class="fields">
        <Input label={t("Manufacturer")} name="manufacturer" value={asset?.manufacturer} />
        <Input label={t("Model")} name="model" value={asset?.model} />
      </div>
      <div class="fields">
        <Input label={t("MAC addresses")} name="macs" value={asset?.macs.join(", ")} />
        <Input label={t("Tags")} name="tags" value={asset?.tags.join(", ")} />
      </div>
      <div class="fields">
        <Select
          label="BMC"
          name="bmc_type"
          value={asset?.bmc_type}
          options={[["redfish", "Redfish"], ["ipmi", "IPMI"], ["manual", t("By hand")]]}
        />
        <Input label={t("BMC address")} name="bmc_address" value={asset?.bmc_address} />
      </div>
      <div class="fields">
        <Input label={t("BMC user")} name="bmc_username" value={asset?.bmc_username} />
        <Input
          label={t("BMC password")}
          name="bmc_password"
          type="password"
          autocomplete="new-password"
          placeholder={asset?.bmc_secret && t("Unchanged")}
        />
      </div>
      <Select
        label={t("Boot mode, for IPMI")}
        name="firmware"
        value={asset?.firmware}
        options={[["uefi", "UEFI"], ["bios", "BIOS"]]}
      />
    </>
  );
}

export function fieldsOf(form: Form): AssetFields {
  return {
    serial: form.text("serial"),
    manufacturer: form.text("manufacturer"),
    model: form.text("model"),
    location: form.text("location"),
    macs: splitMacs(form.text("macs")),
    tags: itemsOf(form.text("tags")),
    firmware: form.optional("firmware") as Asset["firmware"],
    bmc_type: form.text("bmc_address") ? form.text("bmc_type") as Asset["bmc_type"] : "manual",
    bmc_address: form.text("bmc_address"),
    bmc_username: form.text("bmc_username"),
    bmc_password: form.exact("bmc_password") || undefined,
  };
}
