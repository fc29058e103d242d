import type { Disk, DiskResult, Method } from "../../../../contract/sandgorgon_disks.ts";
import { formatBytes } from "../../../../lib/bytes.ts";
import {
  type Column,
  type Html,
  None,
  type State,
  Status,
  t,
  Table,
} from "../../../console/mod.ts";

function diskColumns(): Column<Disk>[] {
  return [
    { head: t("Serial"), class: "mono", cell: ({ serial }) => serial },
    { head: t("Model"), class: "wide", cell: ({ model }) => model || <None /> },
    { head: t("Size"), class: "wide end", cell: ({ size }) => formatBytes(size) },
  ];
}

export function Disks({ disks }: { disks: Disk[] }): Html {
  const media = { magnetic: t("Magnetic"), flash: "Flash", unknown: <None /> };
  return (
    <Table
      label={t("Disks")}
      rows={disks}
      columns={[...diskColumns(), {
        head: t("Media"),
        class: "fill",
        cell: (own) => media[own.media],
      }]}
    />
  );
}

export function WipedDisks({ disks }: { disks: DiskResult[] }): Html {
  const results: Record<DiskResult["result"], State> = {
    sanitized: { label: t("Sanitized"), tone: "good" },
    failed: { label: t("Failed"), tone: "bad" },
    skipped: { label: t("Skipped"), tone: "warn" },
  };
  const readings = { full: t("In full"), sampled: t("By sampling") };
  return (
    <Table
      label={t("Disks")}
      rows={disks}
      columns={[
        ...diskColumns(),
        { head: t("Result"), cell: ({ result }) => <Status {...results[result]} /> },
        {
          head: t("Read back"),
          class: "wide",
          cell: ({ verification: own }) => own ? readings[own.kind] : <None />,
        },
        {
          head: t("Method"),
          class: "fill",
          cell: (
            { method, note },
          ) => [method && methodName(method), note && <p class="muted">{note}</p>],
        },
      ]}
    />
  );
}

function methodName(method: Method): string {
  return {
    bmc_block_erase: t("Block erase, by the BMC"),
    bmc_crypto_erase: t("Cryptographic erase, by the BMC"),
    bmc_erase: t("Secure erase, by the BMC"),
    nvme_block_erase: "NVMe Sanitize, Block Erase",
    nvme_crypto_erase: "NVMe Sanitize, Crypto Erase",
    nvme_overwrite: "NVMe Sanitize, Overwrite",
    ata_enhanced_erase: "ATA Enhanced Secure Erase",
    ata_erase: "ATA Secure Erase",
    overwrite: t("Overwrite with zeros"),
  }[method];
}
