/** Whether what a machine reports earns a certificate. */
import { categoryOf, type DiskResult, sameSerial } from "../../../../contract/sandgorgon_disks.ts";
import type { Wipe } from "../record.ts";

/** All that stands in the way of one. */
export function objections(wipe: Wipe, results: DiskResult[]): string[] {
  const absent = wipe.disks
    .filter((named) => !results.some(({ serial }) => sameSerial(serial, named.serial)))
    .map(({ serial }) => `${serial} was not found`);
  const faults = results.flatMap((result) => {
    const fault = faultOf(wipe, result);
    return fault ? [`${result.serial} ${fault}`] : [];
  });
  return [...absent, ...faults];
}

function faultOf({ disks, minimum }: Wipe, disk: DiskResult): string | undefined {
  const { serial, result, method, verification, note, media, size } = disk;
  if (result === "failed") return `failed (${note})`;
  if (result === "skipped") return `was skipped (${note})`;
  const named = disks.find((own) => sameSerial(own.serial, serial));
  if (!named) return "was not named";
  if (!method || !verification) return "was not verified";
  const full = verification.kind === "full";
  if (full ? verification.bytes_read < size : method === "overwrite") {
    return "was not read back whole";
  }
  if (
    method.startsWith("bmc_") &&
    (named.offer?.method !== method || named.erasure?.status !== "done")
  ) {
    return "was not erased by the BMC";
  }
  if (minimum === "purge" && categoryOf(method, media) !== "purge") {
    return "was cleared, and not purged";
  }
}
