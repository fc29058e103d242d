import { api } from "../../../../contract/api.ts";
import type { Route } from "../../../../contract/route.ts";
import type { PowerAction, StartedAsset } from "../../../../contract/sandgorgon.ts";
import type { Category } from "../../../../contract/sandgorgon_disks.ts";
import { shellWord } from "../../../../lib/shell_word.ts";
import {
  type Action,
  Copyable,
  type Form,
  type Outcome,
  t,
  type Visit,
} from "../../../console/mod.ts";
import { fieldsOf } from "./fields.tsx";
import { assetPath, HOME, itemsOf } from "./frame.ts";

function onAsset(
  verb: string,
  needs: Route,
  act: (api: Visit["api"], id: string, form: Form) => Promise<Outcome>,
): Action {
  return {
    path: `${HOME}/assets/:id/${verb}`,
    needs,
    act: (visit, form) => act(visit.api, visit.param("id"), form),
  };
}

/** Where a person has to do the booting, they are told how. */
function started({ bmc_type, boot_url, script_url, serial }: StartedAsset): Outcome {
  const telling = (text: string, line: string): Outcome => ({
    title: serial,
    show: [<p>{text}</p>, <Copyable text={line} />],
  });
  if (boot_url && bmc_type === "manual") {
    return telling(t("Boot it from the network now, or give iPXE this line."), `chain ${boot_url}`);
  }
  if (boot_url || !script_url) return {};
  return telling(
    t("There is no wipe image. Start a live system on it, and run this."),
    `curl -fsS ${shellWord(script_url)} | sh`,
  );
}

export const assetActions: Action[] = [
  {
    path: `${HOME}/add`,
    needs: api.commissionAsset,
    async act({ api }, form): Promise<Outcome> {
      // The serial may be a known one, whose fields an empty input must not clear.
      const { bmc_type, ...rest } = fieldsOf(form);
      const given = Object.fromEntries(
        Object.entries(rest).filter(([, value]) => String(value ?? "")),
      );
      return {
        go: assetPath(await api.commissionAsset({ ...given, ...rest.bmc_address && { bmc_type } })),
      };
    },
  },
  onAsset(
    "edit",
    api.updateAsset,
    (api, id, form) => api.updateAsset({ id, ...fieldsOf(form) }).then(() => ({})),
  ),
  onAsset(
    "forget",
    api.deleteAsset,
    (api, id) => api.deleteAsset({ id }).then(() => ({ go: HOME })),
  ),
  onAsset("cancel", api.cancelAssetWork, (api, id) => api.cancelAssetWork({ id }).then(() => ({}))),
  onAsset(
    "commission",
    api.commissionAsset,
    (api, id, form) => api.commissionAsset({ id, image: form.optional("image") }).then(started),
  ),
  onAsset(
    "return",
    api.returnAsset,
    (api, id, form) =>
      api.returnAsset({ id, confirm_serial: form.optional("confirm_serial") }).then(() => ({})),
  ),
  onAsset("provision", api.provisionAsset, (api, id, form) =>
    api.provisionAsset({
      id,
      image: form.text("image"),
      hostname: form.text("hostname"),
      disk: form.optional("disk"),
      ssh_keys: form.text("ssh_keys").split("\n").filter((line) => line.trim()),
    }).then(started)),
  onAsset("decommission", api.decommissionAsset, (api, id, form) =>
    api.decommissionAsset({
      id,
      confirm_serial: form.text("confirm_serial"),
      disks: itemsOf(form.text("disks")),
      minimum: form.optional("minimum") as Category,
      image: form.optional("image"),
      destination: form.text("destination"),
    }).then(started)),
  onAsset("power", api.setAssetPower, async (api, id, form) => {
    const action = form.optional("action") as PowerAction | undefined;
    if (action) return await api.setAssetPower({ id, action }).then(() => ({}));
    return {
      notice: (await api.assetPower({ id })).power === "on" ? t("It is on.") : t("It is off."),
    };
  }),
];
