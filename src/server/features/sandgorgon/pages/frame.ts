/** What the pages of bare metal share. */
import type { AssetState } from "../../../../contract/sandgorgon_assets.ts";
import { type Link, path, type State, t, type View } from "../../../console/mod.ts";

export const HOME = "/sandgorgon";

export function assetPath({ id }: { id: string }): string {
  return path`/sandgorgon/assets/${id}`;
}

export function framed(current: string): Pick<View, "title" | "tabs"> {
  const tabs: Link[] = [
    { label: t("Assets"), href: HOME },
    { label: t("Images"), href: `${HOME}/images` },
    { label: t("Wipe certificates"), href: `${HOME}/certificates` },
  ];
  return {
    title: t("Bare metal"),
    tabs: tabs.map((tab) => ({ ...tab, current: tab.href === current })),
  };
}

export function stateOf(state: AssetState): State {
  const states: Record<AssetState, () => State> = {
    imported: () => ({ label: t("Imported"), tone: "idle" }),
    commissioning: () => ({ label: t("Commissioning"), tone: "info", busy: true }),
    available: () => ({ label: t("Available"), tone: "info" }),
    provisioning: () => ({ label: t("Provisioning"), tone: "info", busy: true }),
    deployed: () => ({ label: t("Deployed"), tone: "good" }),
    decommissioning: () => ({ label: t("Decommissioning"), tone: "warn", busy: true }),
    decommissioned: () => ({ label: t("Decommissioned"), tone: "idle" }),
    failed: () => ({ label: t("Failed"), tone: "bad" }),
  };
  return states[state]();
}

/** What was typed with commas or lines between. */
export function itemsOf(text: string): string[] {
  return text.split(/[,\n]/).map((item) => item.trim()).filter(Boolean);
}
