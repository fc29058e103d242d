/** Carries work forward. All that it knows is in the database, so a restart loses nothing. */
import { sameSerial } from "../../../contract/sandgorgon_disks.ts";
import { timestamp } from "../../../lib/clock.ts";
import { formatDuration, SECOND } from "../../../lib/duration.ts";
import { describeError, hasStatus, MusterError, STATUS } from "../../../lib/errors.ts";
import { count, listSome } from "../../../lib/text.ts";
import { sleep } from "../../../lib/timers.ts";
import { envoyActor, SYSTEM } from "../../platform/caller.ts";
import type { Tx } from "../../platform/database/database.ts";
import { repeat } from "../../platform/feature.ts";
import { Jobs } from "../../platform/jobs.ts";
import { tokenWasUsed } from "../enrollment/mod.ts";
import type { Survey } from "./bmc/bmc.ts";
import { bmcOf, requireSameMachine } from "./bmc/mod.ts";
import type { Deps } from "./deps.ts";
import type { Editor } from "./editor.ts";
import type { Images } from "./images.ts";
import type { Lifecycle } from "./lifecycle.ts";
import type { Busy } from "./record.ts";
import { assetWithId, assetWithMac, awaitedHostnames, busyAssets, saveAsset } from "./store.ts";

const ATTEMPTS = 3;
const RETRY_MS = 2 * SECOND;

export class Conductor {
  readonly #jobs: Jobs;

  constructor(
    private readonly deps: Deps & { lifecycle: Lifecycle; images: Images; editor: Editor },
  ) {
    this.#jobs = new Jobs("preparing an asset", deps.log);
  }

  /** Checks the machine and the image, and boots the one into the other. */
  prepare({ id, work }: Busy): void {
    this.#jobs.start(work.id, async (signal) => {
      for (let attempt = 1; !signal.aborted; attempt++) {
        try {
          return await this.#prepare(id, work.id, signal);
        } catch (error) {
          if (signal.aborted) return;
          if (!hasStatus(error, STATUS.unavailable) || attempt === ATTEMPTS) {
            return this.#change(
              id,
              work.id,
              (tx, asset) => this.fail(tx, asset, describeError(error)),
            );
          }
          await sleep(RETRY_MS, signal);
        }
      }
    });
  }

  fail(tx: Tx, asset: Busy, message: string, by = SYSTEM): void {
    const { lifecycle, envoys } = this.deps;
    const { task } = asset.work;
    // An envoy that the installer has enrolled is remembered, to be revoked when its disk goes.
    const envoy = task.kind === "install" && tokenWasUsed(tx, task.enrollTokenId)
      ? envoys.holderOf(task.hostname)
      : undefined;
    const changes = envoy && { envoy_id: envoy.id };
    lifecycle.move(tx, asset, { to: "failed", by, message, changes });
    tx.afterCommit(() => this.#jobs.stop(asset.work.id));
  }

  async run(signal: AbortSignal): Promise<void> {
    const { db, log } = this.deps;
    for (const asset of busyAssets(db)) if (asset.work.phase === "preparing") this.prepare(asset);
    await repeat({ name: "watching assets", everyMs: SECOND, log, signal }, () => {
      this.#noticeCheckIns();
      this.#expire();
    });
    await this.#jobs.close();
  }

  async #prepare(id: string, workId: string, signal: AbortSignal): Promise<void> {
    const { db, images, editor, lifecycle } = this.deps;
    const asset = assetWithId(db, id);
    if (asset?.work?.id !== workId) return;
    const { task, image } = asset.work;
    if (image) await images.verify(images.require(image));
    const bmc = asset.bmc_type === "manual" ? undefined : await bmcOf(this.deps, asset, signal);
    if (bmc) {
      const survey = await bmc.survey({ brief: task.kind === "install" });
      requireSameMachine(asset, survey);
      if (task.kind !== "install") {
        await editor.alone(() =>
          this.#change(id, workId, (tx, now) => this.#record(tx, now, survey))
        );
      }
    }
    const boots = bmc && image;
    if (boots) {
      if (assetWithId(db, id)?.macs.length === 0) throw noMac(asset.serial);
      await bmc.bootFromNetworkOnce();
      await bmc.setPower("cycle");
    }
    this.#change(id, workId, (tx, now) => {
      if (task.kind === "commission" && !image) {
        const disks = now.inventory?.disks.length;
        const message = !bmc
          ? "Taken as it is recorded, since it has no BMC"
          : `Its BMC answered${disks ? `, and lists ${count(disks, "disk")}` : ""}`;
        return void lifecycle.move(tx, now, { to: "available", by: SYSTEM, message });
      }
      if (now.work.phase !== "preparing") return;
      now.work.phase = "waiting";
      const message = boots
        ? "Restarted, to boot from the network once"
        : image
        ? "Waiting for someone to boot it from the network"
        : "Waiting for someone to run the wipe on it";
      lifecycle.noteOnce(tx, now, { type: boots ? "power" : "progress", by: SYSTEM, message });
    });
  }

  #record(tx: Tx, asset: Busy, survey: Survey): void {
    const { serials: _, manufacturer, model, macs, disks, ...facts } = survey;
    const { task } = asset.work;
    if (task.kind === "wipe") {
      const unnamed = (disks ?? []).map(({ serial }) => serial)
        .filter((own) => !task.disks.some(({ serial }) => sameSerial(serial, own)));
      if (unnamed.length > 0) {
        throw new MusterError(
          "conflict",
          `the BMC lists disks that were not named: ${listSome(unnamed, 24)}`,
          {
            hint: "Nothing was erased. Name every disk, or commission the asset again.",
          },
        );
      }
      for (const named of task.disks) {
        named.offer = disks?.find(({ serial }) => sameSerial(serial, named.serial))?.offer;
      }
    }
    const free = macs.filter((mac) => !assetWithMac(tx, mac));
    saveAsset(tx, {
      ...asset,
      manufacturer: asset.manufacturer || manufacturer,
      model: asset.model || model,
      macs: [...new Set([...asset.macs, ...free])],
      inventory: {
        ...facts,
        disks: disks?.map(({ offer: _, ...disk }) => disk) ?? asset.inventory?.disks ?? [],
        taken_at: timestamp(this.deps.clock()),
      },
    });
  }

  /** Changes an asset as it now is, unless that work of its has ended meanwhile. */
  #change(id: string, workId: string, change: (tx: Tx, asset: Busy) => void): void {
    this.deps.db.write((tx) => {
      const asset = assetWithId(tx, id);
      if (asset?.work?.id === workId) change(tx, asset as Busy);
    });
  }

  /** By looking, so that check-ins carry no work for the few that are a machine's first. */
  #noticeCheckIns(): void {
    const { db, envoys, lifecycle } = this.deps;
    for (const { id, hostname } of awaitedHostnames(db)) {
      const envoy = envoys.holderOf(hostname);
      if (!envoy?.lastSeen) continue;
      const asset = assetWithId(db, id) as Busy;
      const { task } = asset.work;
      db.write((tx) => {
        if (task.kind !== "install" || !tokenWasUsed(tx, task.enrollTokenId)) {
          return this.fail(tx, asset, `another host has enrolled as ${hostname}`);
        }
        const [message, changes] = [`${hostname} checked in`, { envoy_id: envoy.id }];
        lifecycle.move(tx, asset, { to: "deployed", by: envoyActor(envoy), message, changes });
      });
    }
  }

  #expire(): void {
    const { db, settings, clock } = this.deps;
    for (const asset of busyAssets(db, clock())) {
      const silence = {
        preparing: "it could not be prepared",
        waiting: "it did not boot",
        booted: "it did not report",
        installed: "its envoy did not check in",
      }[asset.work.phase];
      const limit = `${formatDuration(settings.sandgorgon.token_ttl)} (sandgorgon.token_ttl)`;
      db.write((tx) => this.fail(tx, asset, `${silence} within ${limit}`));
    }
  }
}

function noMac(serial: string): MusterError {
  return new MusterError("conflict", `${serial} has no MAC address to be known by when it boots`, {
    hint: 'Give it one with "muster sandgorgon set".',
  });
}
