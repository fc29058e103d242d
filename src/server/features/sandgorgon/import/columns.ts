/** What the columns of a spreadsheet mean, and how their cells are read. */
import type { AssetFields } from "../../../../contract/sandgorgon_assets.ts";
import { MusterError } from "../../../../lib/errors.ts";
import { parseMac, splitMacs } from "../../../../lib/mac.ts";
import { clip } from "../../../../lib/text.ts";
import { asTag } from "./sheet.ts";

export type Field = keyof AssetFields;

/** Against a heading in lower case, with only its letters and digits. */
const HEADINGS: [Field, RegExp][] = [
  ["serial", /^(serial(number|no|nr)?|sn|servicetag)$/],
  ["macs", /^(nic\d*|eth\d*|pxe)?mac(s|address|addresses|addr)?\d*$/],
  ["manufacturer", /^(manufacturer|vendor|make)$/],
  ["model", /^model(name)?$/],
  ["location", /^location$/],
  ["tags", /^tags?$/],
  ["firmware", /^(firmware|bootmode)$/],
  ["bmc_type", /^bmctype$/],
  ["bmc_address", /^bmc(address|ip|ipaddress|host|url)?$/],
  ["bmc_username", /^bmcuser(name)?$/],
  ["bmc_password", /^bmcpass(word)?$/],
  ["bmc_secret", /^bmcsecret$/],
  ["bmc_fingerprint", /^bmcfingerprint$/],
  ["bmc_cipher_suite", /^bmcciphersuite$/],
];

/** Several columns may give these. */
export const LISTS: readonly Field[] = ["macs", "tags"];

export function fieldOf(heading: string): Field | undefined {
  const key = heading.slice(0, 100).normalize("NFKC").toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  return HEADINGS.find(([, pattern]) => pattern.test(key))?.[0];
}

/** Without the spaces around it, and what people add to make a spreadsheet keep leading zeros. */
export function plainCell(cell: string): string {
  if (cell === "") return cell;
  const text = cell.replace(/[\u200b\ufeff]/g, "").replace(/[\u00a0\u202f]/g, " ").trim();
  return (/^="(.*)"$/s.exec(text)?.[1] ?? text.replace(/^'/, "")).trim().normalize("NFC");
}

/** What a cell that is not empty says. Throws a 400 where a spreadsheet has spoilt it. */
export function valueOf(field: Field, cell: string): unknown {
  const text = plainCell(cell);
  if ((field === "serial" || field === "macs") && /^\d([.,]\d+)?E\+\d+$/i.test(text)) {
    throw spoilt(`"${text}" is a number that a spreadsheet has rounded`);
  }
  if (field !== "bmc_password" && /^#(N\/A|(REF|VALUE|DIV\/0|NUM|NULL)!|NAME\?)$/.test(text)) {
    throw new MusterError("invalid", `"${text}" is a formula's error. Correct or empty the cell`);
  }
  switch (field) {
    case "macs":
      return /^(n\/a|-+|none)$/i.test(text) ? [] : splitMacs(clip(text, 4096)).map((mac) => {
        if (/^\d{6,11}$/.test(mac)) {
          throw spoilt(`the MAC address "${mac}" has lost its leading zeros`);
        }
        if (parseMac(mac)) return mac;
        throw new MusterError("invalid", `"${clip(text, 100)}" is not a MAC address`);
      });
    case "tags":
      return text.split(/[,;|\n]/).map(asTag).filter(Boolean);
    case "firmware":
    case "bmc_type":
      return text.toLowerCase();
    case "bmc_cipher_suite":
      return /^\d+([.,]0+)?$/.test(text) ? parseInt(text) : text;
    case "bmc_password":
      return cell;
    case "serial":
      if (!/^(n\/a|none|unknown|tbd)$/i.test(text)) return text;
      throw new MusterError("invalid", `"${text}" is no serial. Give one, or remove the row`);
    default:
      return text.replace(/\s*[\n\t]\s*/g, " ");
  }
}

function spoilt(what: string): MusterError {
  return new MusterError("invalid", `${what}. Format the column as text, and enter it again`);
}
