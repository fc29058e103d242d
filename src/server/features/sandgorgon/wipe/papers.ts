/** A certificate and an asset's report, to print. */
import type { AssetReport } from "../../../../contract/sandgorgon.ts";
import type { WipeCertificate } from "../../../../contract/sandgorgon_certificate.ts";
import { type DiskResult, METHODS } from "../../../../contract/sandgorgon_disks.ts";
import { formatBytes } from "../../../../lib/bytes.ts";
import { count } from "../../../../lib/text.ts";
import type { Block, Paper } from "../../../platform/paper/paper.ts";

const CATEGORIES = { clear: "Clear", purge: "Purge" };
const INKS = { sanitized: "good", failed: "bad", skipped: "warn" } as const;

function utc(time: string): string {
  return `${time.slice(0, 19).replace("T", " ")} UTC`;
}

function facts(all: Record<string, string | null | undefined>): Block {
  return {
    kind: "facts",
    facts: Object.entries(all).flatMap(([label, value]) => value ? [[label, value]] : []),
  };
}

function heading(text: string): Block {
  return { kind: "heading", text };
}

function results(disks: (DiskResult & { category?: "clear" | "purge" })[]): Block {
  return {
    kind: "table",
    columns: [["Disk", 28], ["Method", 30], ["Verification", 22], ["Result", 20]],
    rows: disks.map(({ serial, model, size, media, method, category, note, ...own }) => [
      [serial, model, `${formatBytes(size)}, ${media === "unknown" ? "media unknown" : media}`]
        .join("\n"),
      [method && `${category ? `${CATEGORIES[category]}: ` : ""}${METHODS[method]}`, note]
        .filter(Boolean).join("\n"),
      own.verification
        ? `${own.verification.kind === "full" ? "Full read" : "Sampling"}\n${
          count(own.verification.bytes_read, "byte")
        }`
        : "None",
      { text: `${own.result}\n${utc(own.finished_at)}`, ink: INKS[own.result] },
    ]),
  };
}

export function certificatePaper(certificate: WipeCertificate): Paper {
  const { id, asset, disks, standard } = certificate;
  return {
    title: "Certificate of Sanitization",
    subtitle: `${asset.serial} · ${CATEGORIES[certificate.category]}, as ${standard} defines it`,
    footer: `Certificate ${id}`,
    blocks: [
      {
        kind: "text",
        text: `Every disk that was found in this machine, ${disks.length} in all, was sanitized ` +
          "by the method shown, and then read back.",
      },
      heading("Source of the media"),
      facts({
        "Serial number": asset.serial,
        Manufacturer: asset.manufacturer,
        Model: asset.model,
        "Last hostname": asset.hostname,
        Location: asset.location,
      }),
      heading("Media"),
      results(disks),
      heading("Sanitization"),
      facts({
        "Ordered by": `${certificate.ordered_by}, ${utc(certificate.ordered_at)}`,
        "Performed and verified by": certificate.tool,
        Destination: certificate.destination,
        Issued: `${certificate.issuer}, ${utc(certificate.issued_at)}`,
      }),
      heading("Signature"),
      facts({ "Ed25519 public key": certificate.public_key, Signature: certificate.signature }),
      {
        kind: "text",
        ink: "muted",
        text:
          'The signature covers this certificate\'s JSON form, which "muster sandgorgon verify" checks.',
      },
    ],
  };
}

export function reportPaper({ asset, events, certificates, generated_at }: AssetReport): Paper {
  const { inventory, last_wipe } = asset;
  const section = (title: string, rows: unknown[], block: Block): Block[] =>
    rows.length > 0 ? [heading(title), block] : [];
  return {
    title: `Asset ${asset.serial}`,
    subtitle: `${asset.state} since ${utc(asset.state_since)}`,
    footer: `Asset ${asset.id}, as of ${utc(generated_at)}`,
    blocks: [
      facts({
        Problem: asset.problem,
        Manufacturer: asset.manufacturer,
        Model: asset.model,
        Location: asset.location,
        Tags: asset.tags.join(", "),
        Hostname: asset.hostname,
        "MAC addresses": asset.macs.join(", "),
        BMC: `${asset.bmc_type} ${asset.bmc_address}`,
        Processors: inventory?.cpus ? `${inventory.cpus} × ${inventory.cpu_model}` : "",
        Memory: inventory?.memory ? formatBytes(inventory.memory) : "",
        Firmware: inventory?.bios_version,
      }),
      ...section("Disks", inventory?.disks ?? [], {
        kind: "table",
        columns: [["Serial", 35], ["Model", 35], ["Size", 15], ["Media", 15]],
        rows: (inventory?.disks ?? []).map((
          own,
        ) => [own.serial, own.model, formatBytes(own.size), own.media]),
      }),
      ...section("The last wipe", last_wipe, results(last_wipe)),
      ...section("Certificates", certificates, {
        kind: "table",
        columns: [["Issued", 30], ["Category", 20], ["Id", 50]],
        rows: certificates.map((own) => [utc(own.issued_at), CATEGORIES[own.category], own.id]),
      }),
      ...section("History", events, {
        kind: "table",
        columns: [["When", 22], ["State", 17], ["What", 41], ["Who", 20]],
        rows: events.map(({ at, to, message, actor }) => [utc(at), to ?? "", message, actor]),
      }),
    ],
  };
}
