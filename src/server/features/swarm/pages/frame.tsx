import type { Subsystem } from "../../../../contract/swarm.ts";
import { Banner, t, type View, type Visit } from "../../../console/mod.ts";

/** Puts a subsystem's view under the swarm's heading and tabs, and says so if it is off. */
export async function swarmFrame(
  { api }: Visit,
  current: Subsystem | "hosts",
  { body, ...view }: Omit<View, "title">,
): Promise<View> {
  const { subsystems } = await api.swarmStatus({ limit: 1 });
  const tabs = [
    ["hosts", "/swarm", t("Hosts")],
    ["filecast", "/swarm/filecast", "Filecast"],
    ["puddle", "/swarm/puddles", "Puddles"],
    ["curator", "/swarm/curator", "Curator"],
    ["poolq", "/swarm/poolq", "Poolq"],
    ["gitback", "/swarm/gitback", "Gitback"],
    ["longdrawer", "/swarm/longdrawer", "Longdrawer"],
    ["lockbox", "/swarm/lockbox", "Lockbox"],
  ] as const;
  const off = current !== "hosts" && !subsystems.includes(current) && (
    <Banner tone="info">
      {t("This is off. It takes both swarm.enabled and {setting} in server.yaml.", {
        setting: `swarm.${current}.enabled`,
      })}
    </Banner>
  );
  return {
    title: t("Swarm"),
    tabs: tabs.map(([name, href, label]) => ({ label, href, current: name === current })),
    liveMs: 2000,
    ...view,
    body: [off, body],
  };
}

/** For a page below a subsystem's tab. */
export function crumbsTo(label: string, href: string): View["crumbs"] {
  return [{ label: t("Swarm"), href: "/swarm" }, { label, href }];
}
