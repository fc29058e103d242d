/** An asset as it is stored: what the API shows, and the whole of its work. */
import type { Asset, AssetFields } from "../../../contract/sandgorgon_assets.ts";
import type { Category, Erasure, Method } from "../../../contract/sandgorgon_disks.ts";
import { timestamp } from "../../../lib/clock.ts";
import { MusterError } from "../../../lib/errors.ts";

export interface Install {
  kind: "install";
  hostname: string;
  disk?: string;
  sshKeys: string[];
  /** Of the enrolment token that the installer was given. */
  enrollTokenId?: string;
}

export interface NamedDisk {
  serial: string;
  /** How the BMC can erase it, and where that is asked for. */
  offer?: { method: Method; target: string };
  erasure?: Erasure & { task?: string };
}

export interface Wipe {
  kind: "wipe";
  disks: NamedDisk[];
  minimum: Category;
  destination: string;
}

export type Task = { kind: "commission" } | Install | Wipe;

export interface Work {
  id: string;
  task: Task;
  phase: NonNullable<Asset["work"]>["phase"];
  /** Its name. */
  image: string | null;
  progress: string;
  by: string;
  startedAt: number;
  expiresAt: number;
  /** The address that was given a token for its MAC address. No other is. */
  claimant?: string;
  /** What has been told as an event, and is not told again. */
  told: string[];
}

export interface AssetRecord extends Omit<Asset, "work"> {
  work: Work | null;
}

export type Busy = AssetRecord & { work: Work };

/** Fields whose password has become a secret. */
export type Changes = Omit<AssetFields, "bmc_password">;

/** A version 7 UUID. With random ones, each batch of an import would rewrite whole indexes. */
function orderedId(now: number): string {
  const time = now.toString(16).padStart(12, "0");
  return `${time.slice(0, 8)}-${time.slice(8)}-7${crypto.randomUUID().slice(15)}`;
}

export function newRecord(
  serial: string,
  now: number,
  id: string = orderedId(now),
): AssetRecord {
  return {
    id,
    serial,
    state: "imported",
    state_since: timestamp(now),
    manufacturer: "",
    model: "",
    macs: [],
    location: "",
    tags: [],
    firmware: "uefi",
    bmc_type: "manual",
    bmc_address: "",
    bmc_username: "",
    bmc_secret: "",
    bmc_fingerprint: "",
    bmc_cipher_suite: null,
    inventory: null,
    hostname: null,
    envoy_id: null,
    work: null,
    problem: "",
    last_wipe: [],
    certificate_id: null,
    created_at: timestamp(now),
  };
}

/** Those of `fields` that would change an asset, with what follows from them. Throws a 400. */
export function changesTo(asset: AssetRecord, fields: Changes): Changes {
  const wanted = { ...fields };
  if (fields.macs) wanted.macs = [...new Set(fields.macs)];
  if (fields.tags) wanted.tags = [...new Set(fields.tags)];
  const address = fields.bmc_address ?? asset.bmc_address;
  if (address !== asset.bmc_address) {
    wanted.bmc_fingerprint ??= "";
    if (!address || !asset.bmc_address) wanted.bmc_type ??= address ? "redfish" : "manual";
  }
  const type = wanted.bmc_type ?? asset.bmc_type;
  if (type !== "manual" && !address) {
    throw new MusterError("invalid", `"bmc_address" is required when "bmc_type" is ${type}`);
  }
  return Object.fromEntries(
    Object.entries(wanted).filter(([name, value]) =>
      value !== undefined && JSON.stringify(value) !== JSON.stringify(asset[name as keyof Changes])
    ),
  );
}

export function viewOf({ work, ...asset }: AssetRecord): Asset {
  return {
    ...asset,
    work: work && {
      phase: work.phase,
      image: work.image,
      progress: work.progress,
      by: work.by,
      started_at: timestamp(work.startedAt),
      expires_at: timestamp(work.expiresAt),
    },
  };
}
