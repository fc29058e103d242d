import { z } from "zod/v4";
import { parseAddress } from "../../../lib/address.ts";
import {
  asText,
  durationOfAtLeast,
  flag,
  listOf,
  nonEmptyText,
  parsed,
  section,
} from "../../../lib/scalars.ts";
import { network, serviceUrl } from "./network.ts";

export const DEFAULT_BOOT_PORT = 8480;

/** It stands unquoted in DHCP options, iPXE scripts and kernel command lines. */
const bootUrl = parsed(
  "an address such as http://10.0.0.2:8480",
  (text) => /^(https?:\/\/[\w.-]+(?::\d+)?)\/?$/.exec(text)?.[1],
);

function source(name: string, key: string): z.ZodType<AssetSource | undefined, unknown> {
  return section({
    url: serviceUrl.meta({ example: `https://${key}.example.org` })
      .describe(`Your ${name}, to import assets from.`),
    token: asText(z.string().trim().regex(/^[!-~]+$/, "must be an API token, with no spaces"))
      .meta({ example: `secret:server/${key}` }).describe("An API token that may read."),
    ca_file: nonEmptyText.optional().meta({ example: "tls/company-ca.pem" })
      .describe("An authority to trust for it, beside the public ones."),
  }).optional();
}

export interface AssetSource {
  url: string;
  token: string;
  ca_file?: string;
}

export const sandgorgonSettings = section({
  enabled: flag.prefault(false).describe("Whether the routes and pages for bare metal exist."),
  images_dir: nonEmptyText.prefault("images")
    .describe("The folder of kernels, initrds and ISOs. Backups and standbys do not carry it."),
  boot_listen: parsed("an address such as :8480 or 10.0.0.2:8480", (text) => {
    const address = parseAddress(text);
    return address?.port ? address : undefined;
  }).optional().meta({ example: "10.0.0.2:8480" }).describe(
    "Where booting machines fetch their files, over plain HTTP. By default, port " +
      `${DEFAULT_BOOT_PORT} of the address that the API listens on.`,
  ),
  boot_url: bootUrl.optional().meta({ example: "http://10.0.0.2:8480" })
    .describe("How those machines reach it, if not by the server's hostname."),
  boot_networks: listOf(network).optional().meta({ example: "[10.0.0.0/24]" })
    .describe("If given, only these networks are answered there."),
  token_ttl: durationOfAtLeast("1s").prefault("2h").describe(
    "An asset's token ends, and its work fails, when the machine has not reported for this long.",
  ),
  netbox: source("NetBox", "netbox"),
  snipeit: source("Snipe-IT", "snipeit"),
});
