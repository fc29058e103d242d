/** What Muster needs of a baseboard management controller. */
import type { PowerAction } from "../../../../contract/sandgorgon.ts";
import type { Inventory } from "../../../../contract/sandgorgon_assets.ts";
import type { Disk } from "../../../../contract/sandgorgon_disks.ts";
import type { NamedDisk } from "../record.ts";

/** What a BMC says of its machine. */
export interface Survey extends Omit<Inventory, "taken_at" | "disks"> {
  /** Makers differ in which field holds the serial that is on the label, so here are all. */
  serials: string[];
  manufacturer: string;
  model: string;
  macs: string[];
  /** `undefined` from a BMC that cannot list them. */
  disks?: (Disk & Pick<NamedDisk, "offer">)[];
}

/** Each method throws a 503 if the BMC cannot be reached, and a 502 if it refuses. */
export interface Bmc {
  /** A `brief` one has the serials, and need have no more. */
  survey(how?: { brief: boolean }): Promise<Survey>;
  power(): Promise<"on" | "off">;
  /** `cycle` starts a machine that is off. Asking for what already holds does nothing. */
  setPower(action: PowerAction): Promise<void>;
  bootFromNetworkOnce(): Promise<void>;
}

export const BMC_REFUSED = 502;

const PLACEHOLDER =
  /^(0*|0?123456789\d?|none|n\/?a|unknown|not (specified|available|applicable)|default string|to be filled.*|(system|chassis|base board) serial.*)$/i;

/** Without what firmware says when nobody gave it a serial. */
export function realSerials(serials: (string | null | undefined)[]): string[] {
  return serials.map((serial) => serial?.trim() ?? "").filter((own) => !PLACEHOLDER.test(own));
}
