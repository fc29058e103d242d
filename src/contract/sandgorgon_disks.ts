/** Disks, the ways to sanitize them, and what a booted machine and the server say of them. */
import { z } from "zod/v4";
import { time } from "./fields.ts";
import { route } from "./route.ts";

export const MOST_DISKS = 256;

/** In order of preference within a category. */
export const METHODS = {
  bmc_block_erase: "Block erase, by the BMC",
  bmc_crypto_erase: "Cryptographic erase, by the BMC",
  bmc_erase: "Secure erase, by the BMC",
  nvme_block_erase: "Block erase, by NVMe Sanitize",
  nvme_crypto_erase: "Cryptographic erase, by NVMe Sanitize",
  nvme_overwrite: "Overwrite, by NVMe Sanitize",
  ata_enhanced_erase: "ATA enhanced secure erase",
  ata_erase: "ATA secure erase",
  overwrite: "Overwrite with zeros, one pass",
} as const;
export type Method = keyof typeof METHODS;
export const method = z.enum(Object.keys(METHODS) as [Method, ...Method[]]);

export const category = z.enum(["clear", "purge"]).describe("As NIST SP 800-88 defines them");
export type Category = z.output<typeof category>;

export const diskSerial = z.string().trim().min(1).max(256);

export const disk = z.object({
  serial: diskSerial,
  model: z.string().max(256),
  size: z.int().min(0).describe("In bytes"),
  media: z.enum(["magnetic", "flash", "unknown"]),
});
export type Disk = z.output<typeof disk>;

/** An erase that does not say how it works counts for the lesser. */
export function categoryOf(used: Method, media: Disk["media"]): Category {
  if (used === "ata_enhanced_erase") return media === "magnetic" ? "purge" : "clear";
  return ["bmc_erase", "ata_erase", "overwrite"].includes(used) ? "clear" : "purge";
}

/** Firmware and operating systems differ in the case and the padding of one serial. */
export function sameSerial(a: string, b: string): boolean {
  return a.trim().toLowerCase() === b.trim().toLowerCase();
}

export const diskResult = disk.extend({
  result: z.enum(["sanitized", "failed", "skipped"]),
  method: method.nullable().describe("The last that was tried"),
  verification: z.object({
    kind: z.enum(["full", "sampled"]),
    bytes_read: z.int().min(1),
  }).nullable(),
  note: z.string().max(2000).describe(
    "Why it failed or was skipped, or a better method was not used",
  ),
  started_at: time,
  finished_at: time,
});
export type DiskResult = z.output<typeof diskResult>;

const orders = z.object({
  asset_serial: z.string(),
  task: z.enum(["inspect", "sanitize"]),
  minimum: category,
  disks: z.array(z.object({ serial: z.string(), bmc_method: method.nullable() })),
});
export type Orders = z.output<typeof orders>;

const erasure = z.object({ status: z.enum(["running", "done", "failed"]), detail: z.string() });
export type Erasure = z.output<typeof erasure>;

export const ASSET_TOKEN = { admits: "asset token" } as const;

/** What a machine in a wipe image or an installer calls. Its asset token is the bearer token. */
export const machineApi = {
  assetOrders: route({
    method: "GET",
    path: "/api/v1/sandgorgon/orders/{id}",
    summary: "What a machine in the wipe image is to do, and to which disks",
    access: ASSET_TOKEN,
    response: orders,
  }),
  reportAssetProgress: route({
    method: "POST",
    path: "/api/v1/sandgorgon/progress/{id}",
    summary: "Say how an install or a wipe is going, which also keeps the token alive",
    access: ASSET_TOKEN,
    body: z.object({
      status: z.enum(["working", "installed", "failed"]),
      message: z.string().max(2000).default(""),
    }),
    response: z.object({ recorded: z.literal(true) }),
  }),
  eraseByBmc: route({
    method: "POST",
    path: "/api/v1/sandgorgon/erase/{id}",
    summary: "Have the BMC erase a named disk. Ask again to learn how that is going.",
    access: ASSET_TOKEN,
    body: z.object({ serial: diskSerial }),
    response: erasure,
  }),
  reportAssetDisks: route({
    method: "POST",
    path: "/api/v1/sandgorgon/results/{id}",
    summary: "Report every disk that a machine has, and what was done to it. This ends the work.",
    access: ASSET_TOKEN,
    body: z.object({ tool: z.string().max(100), disks: z.array(diskResult).max(2 * MOST_DISKS) }),
    response: z.object({
      certificate_id: z.string().nullable(),
      problem: z.string().describe("Why the asset has failed, or empty"),
    }),
  }),
};
