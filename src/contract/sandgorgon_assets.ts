/** A physical machine, and the states that it moves through. */
import { z } from "zod/v4";
import { parseMac } from "../lib/mac.ts";
import { tag } from "./envoys.ts";
import { time } from "./fields.ts";
import { disk, diskResult } from "./sandgorgon_disks.ts";
import { secretPath } from "./secret_path.ts";

export const ASSET_STATES = [
  "imported",
  "commissioning",
  "available",
  "provisioning",
  "deployed",
  "decommissioning",
  "decommissioned",
  "failed",
] as const;
export type AssetState = typeof ASSET_STATES[number];
export const assetState = z.enum(ASSET_STATES);

/** The whole state machine. */
export const MOVES: Record<AssetState, readonly AssetState[]> = {
  imported: ["commissioning", "decommissioning"],
  commissioning: ["available", "failed"],
  available: ["commissioning", "provisioning", "decommissioning"],
  provisioning: ["deployed", "failed"],
  deployed: ["available", "decommissioning"],
  decommissioning: ["decommissioned", "failed"],
  decommissioned: ["available"],
  failed: ["commissioning", "available", "provisioning", "decommissioning"],
};

export const BMC_TYPES = ["redfish", "ipmi", "manual"] as const;
export const FIRMWARES = ["uefi", "bios"] as const;

export function textLine(most: number): z.ZodString {
  return z.string().trim().max(most).regex(/^\P{Cc}*$/u, "must be one line of text");
}

const mac = z.string().max(64).overwrite((text) => parseMac(text) ?? text)
  .refine(
    (text) => parseMac(text) !== undefined,
    "must be a MAC address such as 00:1b:21:44:3a:0f",
  );

/** What an operator says of an asset. One that is left out stays as it is, and "" clears one. */
export const assetFields = z.strictObject({
  serial: textLine(128).regex(/[\p{L}\p{N}]/u, "must have a letter or a digit"),
  manufacturer: textLine(200),
  model: textLine(200),
  macs: z.array(mac).max(64),
  location: textLine(200),
  tags: z.array(tag).max(64),
  firmware: z.enum(FIRMWARES).describe("How IPMI is to boot it. Default `uefi`."),
  bmc_type: z.enum(BMC_TYPES).describe("Default `redfish` with an address, and otherwise `manual`"),
  bmc_address: z.string().trim().max(300)
    .overwrite((text) => text.replace(/^https:\/\/|\/(redfish\/v1\/?)?$/gi, "").toLowerCase())
    .refine(
      (text) =>
        text === "" ||
        /^(\w[\w.-]*|\[[\da-f:.]+\])(:\d+)?$/.test(text) && URL.canParse(`https://${text}`),
      "must be a host, with a port if need be, such as 10.0.9.7 or bmc-7.example.org:8443",
    ),
  bmc_username: textLine(128),
  bmc_password: z.string().min(1).max(256).describe("It is stored as a secret of the asset's own"),
  bmc_secret: secretPath.or(z.literal("")).describe("Or a secret that already holds the password"),
  bmc_fingerprint: z.string().overwrite((text) => text.replaceAll(":", "").trim().toLowerCase())
    .regex(/^([0-9a-f]{64})?$/, "must be a SHA-256 fingerprint: 64 hexadecimal digits")
    .describe("Of the Redfish certificate. Without it, the first that is seen is pinned."),
  bmc_cipher_suite: z.int().min(1).max(17).nullable().describe("For IPMI. Default: negotiated."),
}).partial();
export type AssetFields = z.output<typeof assetFields>;

export const inventory = z.object({
  cpus: z.int().nullable(),
  cpu_model: z.string(),
  memory: z.int().nullable().describe("In bytes"),
  bios_version: z.string(),
  disks: z.array(disk),
  taken_at: time,
});
export type Inventory = z.output<typeof inventory>;

export const work = z.object({
  phase: z.enum(["preparing", "waiting", "booted", "installed"]),
  image: z.string().nullable(),
  progress: z.string().describe("The last that the machine said"),
  by: z.string(),
  started_at: time,
  expires_at: time.describe("When it fails, and its tokens end, unless the machine is heard from"),
});

export const asset = z.object({
  id: z.string(),
  serial: z.string(),
  state: assetState,
  state_since: time,
  manufacturer: z.string(),
  model: z.string(),
  macs: z.array(z.string()),
  location: z.string(),
  tags: z.array(z.string()),
  firmware: z.enum(FIRMWARES),
  bmc_type: z.enum(BMC_TYPES),
  bmc_address: z.string(),
  bmc_username: z.string(),
  bmc_secret: z.string(),
  bmc_fingerprint: z.string(),
  bmc_cipher_suite: z.int().nullable(),
  inventory: inventory.nullable(),
  hostname: z.string().nullable(),
  envoy_id: z.string().nullable(),
  work: work.nullable().describe("What is under way"),
  problem: z.string().describe("Why it has failed"),
  last_wipe: z.array(diskResult),
  certificate_id: z.string().nullable().describe("While it is decommissioned"),
  created_at: time,
});
export type Asset = z.output<typeof asset>;

export const assetEvent = z.object({
  id: z.int(),
  at: time,
  type: z.enum(["created", "updated", "moved", "power", "progress", "refused"]),
  from: assetState.nullable(),
  to: assetState.nullable(),
  actor: z.string(),
  message: z.string(),
});
export type AssetEvent = z.output<typeof assetEvent>;
