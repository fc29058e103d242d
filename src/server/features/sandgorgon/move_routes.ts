/** The moves that an admin asks for. */
import { api } from "../../../contract/api.ts";
import type { StartedAsset } from "../../../contract/sandgorgon.ts";
import type { Image } from "../../../contract/sandgorgon_boot.ts";
import { sameSerial } from "../../../contract/sandgorgon_disks.ts";
import { MusterError } from "../../../lib/errors.ts";
import { count, listSome } from "../../../lib/text.ts";
import type { Actor } from "../../platform/caller.ts";
import type { Tx } from "../../platform/database/database.ts";
import { handle, type Handler } from "../../platform/http/handler.ts";
import { requireAuthority } from "../../platform/pki/identity.ts";
import { linksFor } from "./boot/links.ts";
import { envoyOn, requireFreeHostname, requireOwnBolt, revokeEnvoys } from "./hosts.ts";
import { requireMove } from "./lifecycle.ts";
import type { Parts } from "./parts.ts";
import { type AssetRecord, type Busy, newRecord, type Task, viewOf, type Work } from "./record.ts";
import { assetWithSerial, requireAsset } from "./store.ts";
import { issueToken } from "./tokens.ts";

const STATE_OF = {
  commission: "commissioning",
  install: "provisioning",
  wipe: "decommissioning",
} as const;

interface Order {
  task: Task;
  image: Image | undefined;
  by: Actor;
  message: string;
  changes?: Partial<AssetRecord>;
}

export function moveRoutes(parts: Parts): Handler[] {
  const { db, editor, images, lifecycle, conductor, clock } = parts;

  return [
    handle(
      api.commissionAsset,
      ({ body: { id, image: wanted, ...fields }, caller }) =>
        editor.edit({
          find(): AssetRecord {
            if (id !== undefined) return requireAsset(db, id);
            const { serial } = fields;
            if (!serial) throw new MusterError("invalid", '"serial" or "id" is required');
            // Here it only names the asset, in any case.
            delete fields.serial;
            return assetWithSerial(db, serial) ?? newRecord(serial, clock());
          },
          fields,
          by: caller,
          finish(tx, asset): StartedAsset {
            const image = wanted === undefined ? undefined : imageFor(parts, wanted, "wipe");
            const message = image ? `Listing its disks with ${image.name}` : "Taking its inventory";
            return start(parts, tx, asset, {
              task: { kind: "commission" },
              image,
              by: caller,
              message,
            });
          },
        }),
    ),

    handle(
      api.provisionAsset,
      ({ params, body: { hostname, disk, ssh_keys, image: wanted }, caller }) =>
        editor.alone(async () => {
          await requireOwnBolt(parts, hostname);
          return db.write((tx) => {
            const asset = requireAsset(tx, params.id);
            requireMove(asset, "provisioning");
            requireAuthority(parts.identity);
            const image = imageFor(parts, wanted, "install");
            requireFreeHostname(parts, asset, hostname);
            revokeEnvoys(parts, tx, { asset, by: caller });
            return start(parts, tx, asset, {
              task: { kind: "install", hostname, disk, sshKeys: ssh_keys },
              image,
              by: caller,
              message: `Installing ${image.name} as ${hostname}`,
              changes: { hostname, envoy_id: null, last_wipe: [] },
            });
          });
        }),
    ),

    handle(api.decommissionAsset, ({ params, body, caller }) =>
      editor.alone(async () => {
        const found = requireAsset(db, params.id);
        requireMove(found, "decommissioning");
        requireConfirmed(found, body.confirm_serial);
        const envoy = await envoyOn(parts, found, body.envoy);
        return db.write((tx) => {
          const asset = requireAsset(tx, found.id);
          const serials = (body.disks ?? asset.inventory?.disks.map(({ serial }) => serial) ?? [])
            .filter((own, at, all) => all.findIndex((other) => sameSerial(own, other)) === at);
          if (serials.length === 0) {
            throw new MusterError(
              "invalid",
              `"disks" is required, since none of ${asset.serial}'s is known`,
              {
                hint:
                  "Name them by serial, or commission the asset with a wipe image, which lists them.",
              },
            );
          }
          const image = body.image === undefined
            ? images.list().findLast(({ kind }) => kind === "wipe")
            : imageFor(parts, body.image, "wipe");
          revokeEnvoys(parts, tx, { asset, also: envoy, by: caller });
          const { minimum, destination } = body;
          return start(parts, tx, asset, {
            task: {
              kind: "wipe",
              disks: serials.map((serial) => ({ serial })),
              minimum,
              destination,
            },
            image,
            by: caller,
            message: `Sanitizing ${count(serials.length, "disk")}: ${listSome(serials, 24)}`,
            changes: { hostname: envoy?.hostname ?? asset.hostname, envoy_id: null, last_wipe: [] },
          });
        });
      })),

    handle(api.returnAsset, ({ params, body, caller }) =>
      db.write((tx) => {
        const asset = requireAsset(tx, params.id);
        requireMove(asset, "available");
        if (asset.state === "deployed" || body.confirm_serial !== undefined) {
          requireConfirmed(asset, body.confirm_serial);
        }
        // After a failed install the host may have come up late, and nobody was asked about that.
        const keepsEnvoy = asset.state === "failed" && asset.envoy_id !== null;
        if (!keepsEnvoy) revokeEnvoys(parts, tx, { asset, by: caller });
        return viewOf(lifecycle.move(tx, asset, {
          to: "available",
          by: caller,
          message: asset.state === "decommissioned"
            ? "Returned"
            : "Returned, with its disks as they are",
          changes: keepsEnvoy ? {} : { hostname: null, envoy_id: null },
        }));
      })),

    handle(api.cancelAssetWork, ({ params, caller }) =>
      db.write((tx) => {
        const asset = requireAsset(tx, params.id);
        if (!asset.work) requireMove(asset, "failed");
        conductor.fail(tx, asset as Busy, `${caller.name} cancelled the ${asset.state}`, caller);
        return viewOf(requireAsset(tx, asset.id));
      })),
  ];
}

function start(parts: Parts, tx: Tx, asset: AssetRecord, order: Order): StartedAsset {
  const { task, image, by, message, changes } = order;
  const [to, now] = [STATE_OF[task.kind], parts.clock()];
  requireMove(asset, to);
  const work: Work = {
    id: crypto.randomUUID(),
    task,
    phase: "preparing",
    image: image?.name ?? null,
    progress: "",
    by: by.name,
    startedAt: now,
    expiresAt: now + parts.settings.sandgorgon.token_ttl,
    told: [],
  };
  const busy = parts.lifecycle.move(tx, asset, { to, by, message, changes: { ...changes, work } });
  tx.afterCommit(() => parts.conductor.prepare(busy as Busy));
  const links = image || task.kind === "wipe"
    ? linksFor(parts.bootUrl, asset.id, issueToken(tx, asset.id, "operator"))
    : undefined;
  return {
    ...viewOf(busy),
    boot_url: links && image ? links.boot : null,
    script_url: links && task.kind !== "install" ? links.script : null,
  };
}

function imageFor({ images, agents }: Parts, reference: string, use: "install" | "wipe"): Image {
  const image = images.require(reference);
  if ((image.kind === "wipe") !== (use === "wipe")) {
    const needed = use === "wipe" ? "a wipe image" : "an installer";
    throw new MusterError(
      "invalid",
      `"image" must be ${needed}, and ${image.name} is of the kind ${image.kind}`,
    );
  }
  agents.require("linux", image.arch);
  return image;
}

function requireConfirmed({ serial }: AssetRecord, typed: string | undefined): void {
  if (sameSerial(serial, typed ?? "")) return;
  throw new MusterError("invalid", '"confirm_serial" must be the serial of this asset', {
    hint: "Nothing was changed.",
  });
}
