import { printDiskResults, printDisks } from "../../client/print_disks.ts";
import { trustedCa } from "../../client/trusted_ca.ts";
import { type Category, sameSerial } from "../../contract/sandgorgon_disks.ts";
import { MusterError } from "../../lib/errors.ts";
import { clearProgress, showProgress } from "../../lib/progress_line.ts";
import { misuse } from "../../lib/prompts.ts";
import { paint, print, printJson, remark } from "../../lib/terminal.ts";
import { realDevice } from "../resources/system/devices.ts";
import { findDisks, type LocalDisk } from "../sanitize/disks.ts";
import { followOrders } from "../sanitize/orders.ts";
import { wipe } from "../sanitize/wipe.ts";

export interface SanitizeOptions {
  list?: boolean;
  yes?: boolean;
  minimum?: Category;
  server?: string;
  ca?: string;
  asset?: string;
  json?: boolean;
}

export async function sanitize(names: string[], options: SanitizeOptions): Promise<void> {
  if ([options.list, options.server, names.length].filter(Boolean).length !== 1) {
    throw misuse("Give one of: the disks to sanitize, --list, or --server.");
  }
  if (Deno.build.os !== "linux") throw new MusterError("invalid", "sanitizing needs Linux");
  if (options.list) {
    const disks = findDisks();
    return options.json ? printJson({ disks }) : printDisks(disks);
  }
  const progress = new Map<string, string>();
  const show = (serial: string, text: string): string => {
    const line = [...progress.set(serial, text)].map((pair) => pair.join(": ")).join("; ");
    showProgress(line);
    return line;
  };
  await (options.server
    ? underOrders(options.server, options, show)
    : byHand(names, options, show));
}

type Show = Parameters<typeof followOrders>[2];

async function underOrders(
  url: string,
  { ca, asset, json }: SanitizeOptions,
  show: Show,
): Promise<void> {
  const token = Deno.env.get("MUSTER_ASSET_TOKEN");
  if (!ca || !asset || !token) {
    throw misuse("With --server, give --ca, --asset and MUSTER_ASSET_TOKEN.");
  }
  const connection = { url, token, ca: await trustedCa(url, { ca }) };
  const outcome = await followOrders(connection, asset, show).finally(clearProgress);
  const { disks, certificate_id, problem } = outcome;
  Deno.exitCode = Number(problem !== "");
  if (json) return printJson(outcome);
  if (!certificate_id && !problem) return printDisks(disks);
  printDiskResults(disks);
  print(problem ? paint("red", `No certificate: ${problem}`) : `Certificate ${certificate_id}`);
}

async function byHand(
  names: string[],
  { yes, minimum = "clear", json }: SanitizeOptions,
  show: Show,
): Promise<void> {
  const all = findDisks();
  const chosen = [...new Set(names.map((name) => named(all, name)))];
  if (!yes) {
    printDisks(chosen);
    throw misuse("This destroys all data on these disks. Add --yes to confirm.");
  }
  const disks = await Promise.all(
    chosen.map((disk) => wipe(disk, { minimum, say: (text) => show(disk.serial, text) })),
  ).finally(clearProgress);
  Deno.exitCode = Number(disks.some(({ result }) => result !== "sanitized"));
  if (json) return printJson({ disks });
  printDiskResults(disks);
  remark("Only a wipe that a server has ordered is certified.");
}

/** By serial or by path. A path names one namespace, and so no drive that has others. */
function named(all: LocalDisk[], name: string): LocalDisk {
  const path = realDevice(name);
  const [disk, another] = all.filter(({ serial, devices }) =>
    sameSerial(serial, name) || devices.some((own) => own.path === path)
  );
  const hint = 'Nothing was changed. See "muster-envoy sanitize --list".';
  if (!disk) {
    throw new MusterError("notFound", `"${name}" is no whole disk of this machine`, { hint });
  }
  if (another) throw new MusterError("conflict", `several disks have the serial ${name}`, { hint });
  if (disk.devices.length === 1 || sameSerial(disk.serial, name)) return disk;
  throw new MusterError(
    "conflict",
    `${name} is one of several namespaces, which are erased together`,
    {
      hint: `To sanitize them all, name the drive by its serial, ${disk.serial}.`,
    },
  );
}
