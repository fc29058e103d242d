import type { Asset, AssetEvent, AssetState } from "../contract/sandgorgon_assets.ts";
import { formatBytes } from "../lib/bytes.ts";
import { type Colour, paint, print, printFacts, relativeTime, type Span } from "../lib/terminal.ts";

const COLOURS: Partial<Record<AssetState, Colour>> = {
  commissioning: "cyan",
  provisioning: "cyan",
  decommissioning: "cyan",
  deployed: "green",
  decommissioned: "dim",
  failed: "red",
};

export function stateSpan(state: AssetState): Span {
  return paint(COLOURS[state], state);
}

export function printEvent({ at, to, message, actor }: AssetEvent): void {
  const state = to ? [stateSpan(to), ": "] : [];
  print(paint("dim", `${at.slice(0, 19)}Z  `), ...state, message, paint("dim", `  (${actor})`));
}

export async function printAsset(asset: Asset): Promise<void> {
  const { inventory, work, last_wipe } = asset;
  printFacts({
    Serial: asset.serial,
    State: stateSpan(asset.state),
    Since: relativeTime(asset.state_since),
    Problem: asset.problem,
    Work: work && [work.phase, work.image, work.progress].filter(Boolean).join(", "),
    Model: `${asset.manufacturer} ${asset.model}`.trim(),
    Location: asset.location,
    Tags: asset.tags.join(", "),
    Hostname: asset.hostname,
    "MAC addresses": asset.macs.join(", "),
    BMC: [asset.bmc_type, asset.bmc_address, asset.bmc_username].filter(Boolean).join(", "),
    Processors: inventory?.cpus ? `${inventory.cpus} x ${inventory.cpu_model}` : "",
    Memory: inventory?.memory ? formatBytes(inventory.memory) : "",
    Certificate: asset.certificate_id,
    Id: asset.id,
  });
  if (last_wipe.length === 0 && !inventory?.disks.length) return;
  const { printDiskResults, printDisks } = await import("../client/print_disks.ts");
  print();
  if (last_wipe.length > 0) printDiskResults(last_wipe);
  else printDisks(inventory!.disks);
}
