/** What an import would do. It changes nothing. */
import { assetFields } from "../../../../contract/sandgorgon_assets.ts";
import { MusterError, STATUS } from "../../../../lib/errors.ts";
import { checkSchema } from "../../../../lib/schema_issues.ts";
import { slicer } from "../../../../lib/timers.ts";
import type { Deps } from "../deps.ts";
import { requireChangeable } from "../editor.ts";
import { setPasswordAside } from "../passwords.ts";
import { changesTo, newRecord } from "../record.ts";
import { assetWithMac, assetWithSerial, serialKey } from "../store.ts";
import type { Change } from "./journal.ts";
import { type Row, rowsError, type Sheet } from "./sheet.ts";

export interface Step extends Change {
  row: number;
  action: "create" | "update";
}

const rowFields = assetFields.required({ serial: true });

/** Throws a 400 that lists each row at fault. */
export async function planImport(
  deps: Deps,
  sheet: Sheet,
): Promise<{ steps: Step[]; unchanged: number }> {
  const [steps, errors, pause] = [[] as Step[], [...sheet.errors], slicer()];
  const seen = new Map<string, Row>();
  for (const row of sheet.rows) {
    try {
      const step = await planRow(deps, row, seen);
      if (step) steps.push(step);
    } catch (error) {
      if (!(error instanceof MusterError) || error.status === STATUS.unavailable) throw error;
      errors.push({ row: row.row, message: error.message });
    }
    await pause();
  }

  // Against the assets as they will be, so that a network card can move from one to another.
  const renewed = new Set(steps.filter(({ fields }) => fields.macs).map(({ id }) => id));
  const takers = new Map<string, Step>();
  for (const step of steps) {
    for (const mac of step.fields.macs ?? []) {
      const [taker, holder] = [takers.get(mac), assetWithMac(deps.db, mac)];
      const clash = taker
        ? `is also in row ${taker.row}`
        : holder && !renewed.has(holder.id) && `belongs to ${holder.serial}`;
      if (clash) errors.push({ row: step.row, message: `the MAC address ${mac} ${clash}` });
      else takers.set(mac, step);
    }
    await pause();
  }
  if (errors.length > 0) throw rowsError(errors);
  return { steps, unchanged: seen.size - steps.length };
}

async function planRow(
  { db, secretBackend, clock }: Deps,
  { row, fields: given }: Row,
  seen: Map<string, Row>,
): Promise<Step | undefined> {
  const checked = checkSchema(rowFields, given, "the row");
  if (!checked.ok) {
    throw new MusterError(
      "invalid",
      checked.issues.map(({ message }) => message).join(", "),
    );
  }
  const { serial, ...rest } = checked.value;
  const earlier = seen.get(serialKey(serial));
  if (earlier) {
    if (JSON.stringify(earlier.fields) === JSON.stringify(rest)) return undefined;
    throw new MusterError(
      "invalid",
      `the serial ${serial} is also in row ${earlier.row}, which differs`,
    );
  }
  seen.set(serialKey(serial), { row, fields: rest });
  const stored = assetWithSerial(db, serial);
  const asset = stored ?? newRecord(serial, clock());
  const { fields: wanted, secret } = await setPasswordAside(secretBackend, asset, rest);
  // Commissioning finds ports that a list leaves out, and importing that again must not lose them.
  if (wanted.macs?.every((mac) => asset.macs.includes(mac)) && asset.inventory) delete wanted.macs;
  const fields = changesTo(asset, wanted);
  requireChangeable(asset, fields);
  if (stored && Object.keys(fields).length === 0) return undefined;
  return { row, id: asset.id, serial, action: stored ? "update" : "create", fields, secret };
}
