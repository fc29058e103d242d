/** Bare metal, from delivery to certified wipe. These routes need `sandgorgon.enabled`. */
import { z } from "zod/v4";
import { MIB } from "../lib/bytes.ts";
import { hostname, pageLimit, pageOffset, queryFlag, queryInteger, time } from "./fields.ts";
import { eventsOf, route } from "./route.ts";
import { asset, assetEvent, assetFields, assetState, textLine } from "./sandgorgon_assets.ts";
import { bootApi } from "./sandgorgon_boot.ts";
import { wipeCertificate } from "./sandgorgon_certificate.ts";
import { category, diskSerial, machineApi, MOST_DISKS } from "./sandgorgon_disks.ts";

export const IMPORT_LIMITS = { rows: 100_000, bytes: 32 * MIB } as const;
export const IMPORT_SOURCES = ["csv", "netbox", "snipeit"] as const;
export const POWER_ACTIONS = ["on", "off", "shutdown", "cycle"] as const;
export type PowerAction = typeof POWER_ACTIONS[number];

const page = {
  limit: pageLimit(1000, 10_000),
  offset: pageOffset,
};
const assetList = z.object({
  assets: z.array(asset),
  total: z.int(),
  counts: z.record(assetState, z.int()).describe("Of all assets"),
});

const started = asset.extend({
  boot_url: z.string().nullable()
    .describe("For iPXE's `chain`, to boot it by hand. It holds a token, and is shown this once."),
  script_url: z.string().nullable().describe("For a wipe from a live system of your own"),
});
export type StartedAsset = z.output<typeof started>;

const rowError = z.object({
  row: z.int().describe("As a spreadsheet numbers it, or the record's id in NetBox or Snipe-IT"),
  message: z.string(),
});
export type RowError = z.output<typeof rowError>;

const importOutcome = z.object({
  dry_run: z.boolean(),
  created: z.int(),
  updated: z.int(),
  unchanged: z.int(),
  skipped: z.int().describe("Records of NetBox or Snipe-IT that have no serial"),
  ignored_columns: z.array(z.string()),
  changes: z.array(z.object({
    row: z.int(),
    serial: z.string(),
    action: z.enum(["create", "update"]),
    fields: assetFields.omit({ bmc_password: true }),
  })).describe("The first 1,000"),
});
export type ImportOutcome = z.output<typeof importOutcome>;

const assetReport = z.object({
  generated_at: time,
  asset,
  events: z.array(assetEvent),
  certificates: z.array(wipeCertificate),
});
export type AssetReport = z.output<typeof assetReport>;

const HTML = { contentType: "text/html" };
const confirmSerial = z.string().describe("The asset's serial, typed again");

/** Wherever a path has an asset's id, its serial will do as well. */
export const sandgorgonApi = {
  listAssets: route({
    method: "GET",
    path: "/api/v1/sandgorgon/assets",
    summary: "List the assets, by serial",
    access: "fleet.read",
    query: z.object(page),
    response: assetList,
  }),
  searchAssets: route({
    method: "GET",
    path: "/api/v1/sandgorgon/assets/search",
    summary: "Find assets by a part of their text, by tag and by state",
    access: "fleet.read",
    query: z.object({
      q: z.string().max(300).optional()
        .describe("In the serial, make, model, location, tags, hostname, or a MAC or BMC address"),
      tag: z.array(z.string()).max(64).optional(),
      state: assetState.optional(),
      envoy_id: z.string().optional(),
      ...page,
    }),
    response: assetList,
  }),
  getAsset: route({
    method: "GET",
    path: "/api/v1/sandgorgon/assets/{id}",
    summary: "Show an asset, by id or serial",
    access: "fleet.read",
    response: asset,
  }),
  updateAsset: route({
    method: "PUT",
    path: "/api/v1/sandgorgon/assets/{id}",
    summary: "Change some fields of an asset",
    access: "admin",
    body: assetFields,
    response: asset,
  }),
  deleteAsset: route({
    method: "DELETE",
    path: "/api/v1/sandgorgon/assets/{id}",
    summary: "Forget an asset that is not in use. Its certificates and audit entries stay.",
    access: "admin",
    response: asset,
  }),
  assetEvents: route({
    method: "GET",
    path: "/api/v1/sandgorgon/events/{assetID}",
    summary: "An asset's events, oldest first. As an event stream, it stays open for more.",
    access: "fleet.read",
    query: z.object({ after: queryInteger.default(0).describe("An event's id") }),
    response: z.object({ events: z.array(assetEvent) }),
    ifAccepted: eventsOf(assetEvent),
  }),
  importAssets: route({
    method: "POST",
    path: "/api/v1/sandgorgon/import",
    summary: "Import assets, all or none. A 400 lists what is wrong by row, in `errors`.",
    access: "admin",
    query: z.object({
      source: z.enum(IMPORT_SOURCES).default("csv").describe("Only `csv` takes a body"),
      filter: z.string().max(2000).optional().describe("The source's own query: `site=fra`"),
      dry_run: queryFlag,
    }),
    upload: { contentType: "text/csv" },
    bodyLimit: IMPORT_LIMITS.bytes,
    response: importOutcome,
  }),
  commissionAsset: route({
    method: "POST",
    path: "/api/v1/sandgorgon/commission",
    summary: "Take a machine's inventory and make it available. An unknown serial adds an asset.",
    access: "admin",
    body: assetFields.extend({
      id: z.string().optional().describe("Or `serial`"),
      image: z.string().optional().describe("A wipe image to boot, which only lists the disks"),
    }),
    response: started,
  }),
  provisionAsset: route({
    method: "POST",
    path: "/api/v1/sandgorgon/provision/{id}",
    summary: "Install an image on an asset, over whatever its disk holds",
    access: "admin",
    body: z.strictObject({
      image: z.string().describe("Its name or id"),
      hostname,
      disk: z.string().max(300).regex(/^\/dev\/\w[\w.:/-]*$/, "must be a path such as /dev/sda")
        .optional().describe("Default: the installer's first, and for `autoinstall` the largest"),
      ssh_keys: z.array(
        textLine(4000).regex(/^[\w@.-]+ [A-Za-z0-9+/=]{40,}( .*)?$/, "must be an SSH public key"),
      ).max(32).default([]).describe("For root"),
    }),
    response: started,
  }),
  decommissionAsset: route({
    method: "POST",
    path: "/api/v1/sandgorgon/decommission/{id}",
    summary: "Revoke an asset's envoy, sanitize its disks, and certify that",
    access: "admin",
    body: z.strictObject({
      confirm_serial: confirmSerial,
      disks: z.array(diskSerial).min(1).max(MOST_DISKS).optional()
        .describe("The serials of all its disks. Default: those of its inventory."),
      minimum: category.default("clear"),
      image: z.string().optional().describe("Default: the newest wipe image"),
      envoy: z.string().optional().describe("Default: its own, or the one that reports its serial"),
      destination: textLine(200).default("").describe("Where the media go, for the certificate"),
    }),
    response: started,
  }),
  returnAsset: route({
    method: "POST",
    path: "/api/v1/sandgorgon/return-to-available/{id}",
    summary: "Make an asset available again. A deployed one loses its envoy, and keeps its data.",
    access: "admin",
    body: z.strictObject({
      confirm_serial: confirmSerial.optional().describe("For a deployed one"),
    }),
    response: asset,
  }),
  cancelAssetWork: route({
    method: "POST",
    path: "/api/v1/sandgorgon/cancel/{id}",
    summary: "Give up what is under way, which leaves the asset failed",
    access: "admin",
    response: asset,
  }),
  assetPower: route({
    method: "GET",
    path: "/api/v1/sandgorgon/power/{id}",
    summary: "Ask an asset's BMC whether it is on",
    access: "admin",
    response: z.object({ power: z.enum(["on", "off"]) }),
  }),
  setAssetPower: route({
    method: "POST",
    path: "/api/v1/sandgorgon/power/{id}",
    summary: "Switch an asset on or off through its BMC",
    access: "admin",
    body: z.strictObject({ action: z.enum(POWER_ACTIONS) }),
    response: z.object({ id: z.string(), action: z.enum(POWER_ACTIONS) }),
  }),
  assetReport: route({
    method: "GET",
    path: "/api/v1/sandgorgon/report/{id}",
    summary: "An asset with its whole history and its certificates",
    access: "fleet.read",
    response: assetReport,
  }),
  assetReportPage: route({
    method: "GET",
    path: "/api/v1/sandgorgon/report/{id}/html",
    summary: "The same, as a page to print",
    access: "fleet.read",
    response: HTML,
  }),
  listWipeCertificates: route({
    method: "GET",
    path: "/api/v1/sandgorgon/certificates",
    summary: "List the certificates of sanitization, newest first",
    access: "fleet.read",
    query: z.object({
      q: z.string().max(300).optional().describe("In the serial of the asset or of a disk"),
      ...page,
    }),
    response: z.object({ certificates: z.array(wipeCertificate), total: z.int() }),
  }),
  getWipeCertificate: route({
    method: "GET",
    path: "/api/v1/sandgorgon/certificates/{id}",
    summary: "A signed certificate of sanitization",
    access: "fleet.read",
    response: wipeCertificate,
  }),
  wipeCertificatePage: route({
    method: "GET",
    path: "/api/v1/sandgorgon/certificates/{id}/html",
    summary: "The same, as a page to print",
    access: "fleet.read",
    response: HTML,
  }),
  ...bootApi,
  ...machineApi,
};
