/** What a booted machine asks and reports. */
import { api } from "../../../contract/api.ts";
import { type DiskResult, type Erasure, sameSerial } from "../../../contract/sandgorgon_disks.ts";
import { timestamp } from "../../../lib/clock.ts";
import { describeError, hasStatus, MusterError, STATUS } from "../../../lib/errors.ts";
import { count, oneLine } from "../../../lib/text.ts";
import type { Tx } from "../../platform/database/database.ts";
import { handle, type Handler } from "../../platform/http/handler.ts";
import { redfishOf } from "./bmc/mod.ts";
import type { Parts } from "./parts.ts";
import { earlierOutcome, type Outcome, receiptFor, saveReceipt } from "./receipts.ts";
import type { AssetRecord, Busy, NamedDisk } from "./record.ts";
import { saveAsset } from "./store.ts";
import { admitsMachines, type Machine, requireMachine } from "./tokens.ts";
import { issueCertificate } from "./wipe/certificates.ts";
import { objections } from "./wipe/verdict.ts";

export function machineRoutes(parts: Parts): Handler[] {
  const { db, lifecycle, conductor, settings, clock } = parts;
  const admits = admitsMachines(parts);

  return [
    handle(api.assetOrders, (request) => {
      const { asset } = requireMachine(parts, request);
      const { task } = requireInWipeImage(asset).work;
      const disks = task.kind === "wipe" ? task.disks : [];
      // A machine that starts again must see an erase happen again, to be able to verify it.
      for (const disk of disks) if (disk.erasure?.status !== "running") delete disk.erasure;
      asset.work.phase = "booted";
      db.write((tx) => saveAsset(tx, asset));
      return {
        asset_serial: asset.serial,
        task: task.kind === "wipe" ? "sanitize" as const : "inspect" as const,
        minimum: task.kind === "wipe" ? task.minimum : "clear" as const,
        disks: disks.map(({ serial, offer }) => ({ serial, bmc_method: offer?.method ?? null })),
      };
    }, admits),

    handle(api.reportAssetProgress, (request) =>
      db.write((tx) => {
        const { asset, actor: by } = requireMachine(parts, request);
        const [{ status, message }, { work }] = [request.body, asset];
        if (status === "installed" && work.task.kind !== "install") {
          throw new MusterError(
            "conflict",
            `${asset.serial} is ${asset.state}, and installs nothing`,
          );
        }
        work.expiresAt = clock() + settings.sandgorgon.token_ttl;
        work.progress = oneLine(message, 500);
        if (status === "failed") conductor.fail(tx, asset, `the machine reports: ${message}`, by);
        else if (status === "working") saveAsset(tx, asset);
        else {
          work.phase = "installed";
          const message = "Installed and enrolled. Waiting for its first check-in.";
          lifecycle.noteOnce(tx, asset, { type: "progress", by, message });
        }
        return { recorded: true as const };
      }), admits),

    // Each call takes one step, so that there is nothing to resume after a restart.
    handle(api.eraseByBmc, async (request): Promise<Erasure> => {
      const before = requireMachine(parts, request).asset;
      const { offer, erasure } = offeredDisk(before, request.body.serial);
      let next = erasure;
      if (!next || next.status === "running") {
        try {
          const bmc = await redfishOf(parts, before);
          next = await (erasure ? bmc.followErase(erasure.task!) : bmc.startErase(offer));
        } catch (error) {
          // A BMC that is busy erasing may not answer for a while.
          const waits = erasure && hasStatus(error, STATUS.unavailable);
          next = { ...erasure, status: waits ? "running" : "failed", detail: describeError(error) };
        }
        db.write((tx) => {
          const { asset, actor: by } = requireMachine(parts, request);
          const disk = Object.assign(offeredDisk(asset, request.body.serial), { erasure: next });
          const message = `Asked the BMC to erase ${disk.serial}`;
          if (!erasure) {
            tx.audit(by, "asset.erase", `${asset.serial}: ${message}`, { asset_id: asset.id });
          }
          lifecycle.noteOnce(tx, asset, { type: "progress", by, message });
        });
      }
      return { status: next.status, detail: next.detail };
    }, admits),

    handle(api.reportAssetDisks, (request) => {
      const { body: report } = request;
      return earlierOutcome(receiptFor(parts, request), report) ?? db.write((tx) => {
        const machine = requireMachine(parts, request);
        const outcome = endWork(parts, tx, { ...machine, ...report });
        const expiresAt = clock() + settings.sandgorgon.token_ttl;
        saveReceipt(tx, machine, { report, outcome, expiresAt });
        return outcome;
      });
    }, (arrival) => receiptFor(parts, arrival) !== undefined || admits(arrival)),
  ];
}

function endWork(
  parts: Parts,
  tx: Tx,
  { asset, actor: by, tool, disks }: Machine & { tool: string; disks: DiskResult[] },
): Outcome {
  const { lifecycle, conductor, clock } = parts;
  const { task } = requireInWipeImage(asset).work;
  if (task.kind !== "wipe") {
    const changes = { inventory: inventoryWith(asset, disks, clock()) };
    const message = `It has ${count(disks.length, "disk")}`;
    lifecycle.move(tx, asset, { to: "available", by, message, changes });
    return { certificate_id: null, problem: "" };
  }
  const problem = objections(task, disks).join("; ");
  if (problem) {
    conductor.fail(tx, { ...asset, last_wipe: disks }, `no certificate: ${problem}`, by);
    return { certificate_id: null, problem };
  }
  const { id } = issueCertificate(parts, tx, { asset, wipe: task, tool, disks });
  const message = `${count(disks.length, "disk")} sanitized and verified`;
  const changes = { last_wipe: disks, certificate_id: id };
  lifecycle.move(tx, asset, { to: "decommissioned", by, message, changes });
  return { certificate_id: id, problem: "" };
}

function requireInWipeImage(asset: Busy): Busy {
  if (asset.work.task.kind !== "install") return asset;
  throw new MusterError("conflict", `${asset.serial} is being provisioned, and not wiped`);
}

function offeredDisk(
  { work: { task } }: Busy,
  serial: string,
): NamedDisk & Required<Pick<NamedDisk, "offer">> {
  const disk = task.kind === "wipe" && task.disks.find((own) => sameSerial(own.serial, serial));
  if (disk && disk.offer) return disk as Required<NamedDisk>;
  throw new MusterError("conflict", "that disk was not named, or the BMC cannot erase it");
}

function inventoryWith(
  { inventory }: Busy,
  disks: DiskResult[],
  now: number,
): AssetRecord["inventory"] {
  return {
    ...inventory ?? { cpus: null, cpu_model: "", memory: null, bios_version: "" },
    disks: disks.map(({ serial, model, size, media }) => ({ serial, model, size, media })),
    taken_at: timestamp(now),
  };
}
