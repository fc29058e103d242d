import type { Traits } from "../../../../contract/traits.ts";
import { formatBytes } from "../../../../lib/bytes.ts";
import { Facts, type Html, t, Time, valueText } from "../../../console/mod.ts";
import { traitAt } from "../../../../policy/trait_paths.ts";

export function System({ traits }: { traits: Traits }): Html {
  const text = (...paths: string[]): string =>
    paths.map((path) => valueText(traitAt(traits, path) ?? "", 100)).filter(Boolean).join(" · ");
  const [memory, booted] = ["hardware.memory_total", "uptime.booted_at"].map((path) =>
    traitAt(traits, path)
  );
  const bootedMs = typeof booted === "string" ? Date.parse(booted) : NaN;
  return (
    <Facts
      facts={[
        [
          t("Operating system"),
          [`${text("os.name")} ${text("os.version")}`.trim(), text("os.architecture")].filter(
            Boolean,
          ).join(" · "),
        ],
        [t("Kernel"), text("kernel.release")],
        [t("Processors"), text("hardware.cpu_count", "hardware.cpu_model")],
        [t("Memory"), typeof memory === "number" && formatBytes(memory)],
        [t("Machine"), text("virtualization.kind", "dmi.vendor", "dmi.product")],
        [t("Booted"), bootedMs > 0 && <Time at={new Date(bootedMs).toISOString()} />],
        [
          t("Reboot"),
          traitAt(traits, "reboot_required.required") === true && (
            <span class="warn inked">{t("Required")}</span>
          ),
        ],
      ]}
    />
  );
}
