/** How a machine that knows only its MAC address comes by its token. */
import { sameSerial } from "../../../../contract/sandgorgon_disks.ts";
import { parseMac } from "../../../../lib/mac.ts";
import { oneLine } from "../../../../lib/text.ts";
import { realSerials } from "../bmc/bmc.ts";
import type { Parts } from "../parts.ts";
import type { Busy } from "../record.ts";
import { assetWithMac } from "../store.ts";
import { issueToken, machineActor } from "../tokens.ts";
import { bootFromDisk, bootImage, introduction } from "./ipxe.ts";
import { linksFor } from "./links.ts";

const NOTHING = "there is nothing for this machine to boot";

/** The iPXE script for whoever asks. */
export function claim(parts: Parts, query: URLSearchParams, source: string): string {
  const { db, images, lifecycle, bootUrl, clock } = parts;
  if (!query.has("mac")) return introduction(bootUrl);
  const mac = parseMac(query.get("mac")!);
  const found = mac ? assetWithMac(db, mac) : undefined;
  const work = found?.work;
  // Once it is installed, a machine that always tries the network first must not be so again.
  if (!work?.image || !["waiting", "booted"].includes(work.phase) || work.expiresAt <= clock()) {
    return bootFromDisk(NOTHING);
  }
  const asset = found as Busy;
  const image = images.require(work.image);
  const by = machineActor(asset.serial, source);
  const [serial] = realSerials([query.get("serial")]);
  const refusal = serial && !sameSerial(serial, asset.serial)
    ? `its firmware has the serial ${oneLine(serial, 128)}`
    : work.claimant && work.claimant !== source
    ? `${work.claimant} came first`
    : undefined;

  return db.write((tx) => {
    if (refusal) {
      const message = `Refused ${source}, which gave the MAC address ${mac}: ${refusal}`;
      lifecycle.noteOnce(tx, asset, { type: "refused", by, message });
      return bootFromDisk("this machine was refused. The events of its asset say why.");
    }
    const message = `Booted from the network as ${mac}, at ${source}`;
    if (!work.claimant) {
      tx.audit(by, "asset.boot", `${asset.serial}: ${message}`, { asset_id: asset.id });
    }
    Object.assign(work, { claimant: source, phase: "booted" });
    lifecycle.noteOnce(tx, asset, { type: "progress", by, message });
    return bootImage(
      image,
      work.task,
      linksFor(bootUrl, asset.id, issueToken(tx, asset.id, "machine")),
    );
  });
}
